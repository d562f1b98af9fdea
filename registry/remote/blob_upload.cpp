#include "registry/remote/blob_upload.hpp"

#include <fmt/core.h>

#include "support/error.hpp"
#include "support/http/retry.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

constexpr const char* kBytes = "application/octet-stream";

/// The bytes before `offset` are still read, since a source checks only what it has given.
Opener starting_at(std::uint64_t offset, const Opener& content) {
    return [offset, &content] {
        SourcePtr source = content();
        std::string dropped(kBufferSize, '\0');
        for (std::uint64_t left = offset; left > 0; left -= dropped.size()) {
            throw_if_cancelled();
            dropped.resize(std::min<std::uint64_t>(left, dropped.size()));
            read_fully(*source, dropped);
        }
        return source;
    };
}

}  // namespace

BlobUpload::BlobUpload(RegistrySession& session, const RepositoryName& name, Reporter& reporter)
    : session_(&session),
      path_(fmt::format("/v2/{}/blobs/uploads/", name.path)),
      scopes_{scope_for(name, "pull,push")},
      reporter_(&reporter) {}

const Url& BlobUpload::location() {
    const auto open = [&] {
        return session_->expect({.method = "POST", .url = session_->url(path_)}, scopes_)
            .location();
    };
    return location_ ? *location_ : location_.emplace(with_retries(*reporter_, open));
}

bool BlobUpload::mount(const Digest& blob, const RepositoryName& from) {
    Scopes both = scopes_;
    both.push_back(scope_for(from, "pull"));
    const Url target =
        session_->url(path_).with_query("mount", blob.str()).with_query("from", from.path);
    const HttpResponse response = session_->expect({.method = "POST", .url = target}, both);
    if (response.status != 201) {
        location_ = response.location();
        cancel();
    }
    return response.status == 201;
}

void BlobUpload::cancel() {
    if (const auto location = std::exchange(location_, std::nullopt)) {
        try {
            send({.method = "DELETE", .url = *location});
        } catch (const Error&) {
            // Ignored: every registry clears unused uploads in time.
        }
    }
}

void BlobUpload::stream(const Opener& content, const std::function<Descriptor()>& describe) {
    const HttpRequest patch{.method = "PATCH",
                            .url = location(),
                            .headers = {{"Content-Type", kBytes}},
                            .body = content,
                            .body_size = std::nullopt};
    location_ = session_->expect(patch, scopes_).location();
    close(describe().digest, string_opener(""), 0);
}

void BlobUpload::finish(const Descriptor& blob, const Opener& content,
                        const std::function<bool()>& has_arrived) {
    Backoff backoff(*reporter_);
    std::uint64_t furthest = 0;
    do {
        try {
            const std::uint64_t offset = ask_offset(blob.size);
            if (offset == 0) {
                cancel();
                close(blob.digest, content, blob.size);
                return;
            }
            if (offset > furthest) {  // only attempts that gain nothing count
                furthest = offset;
                backoff.reset();
            }
            reporter_->note("the registry has {} of {} already", format_size(offset),
                            blob.digest.brief());
            if (offset < blob.size) {
                send_rest(blob, content, offset);
            }
            close(blob.digest, string_opener(""), 0);
            return;
        } catch (const Error& error) {
            backoff.wait_or_throw(error);
        }
    } while (!has_arrived());
}

HttpResponse BlobUpload::send(HttpRequest request) {
    return session_->send(std::move(request), scopes_);
}

std::uint64_t BlobUpload::ask_offset(std::uint64_t size) {
    if (!location_ || refusals_left_ == 0) {
        return 0;
    }
    // GHCR has no such status, and redirects to a web page instead.
    const HttpResponse status = send({.url = *location_, .follows_redirects = false});
    if (!status.ok()) {
        throw_if_transient(status);
        return 0;
    }
    if (status.header("location")) {
        location_ = status.location();
    }
    // "0-0" stands for no byte as well as for one.
    const auto last =
        parse_unsigned(cut(status.header("range").value_or(""), "0-").after).value_or(0);
    return last > 0 && last < size ? last + 1 : 0;
}

void BlobUpload::send_rest(const Descriptor& blob, const Opener& content, std::uint64_t offset) {
    const HttpResponse response =
        send({.method = "PATCH",
              .url = location(),
              .headers = {{"Content-Type", kBytes},
                          {"Content-Range", fmt::format("{}-{}", offset, blob.size - 1)}},
              .body = starting_at(offset, content),
              .body_size = blob.size - offset});
    if (response.ok()) {
        location_ = response.location();
        return;
    }
    throw_if_transient(response);
    --refusals_left_;
    throw Error(ErrorKind::Transient, session_->failure(response).what());
}

void BlobUpload::throw_if_transient(const HttpResponse& response) {
    const Error error = status_error(response);
    if (error.kind() == ErrorKind::Transient || error.kind() == ErrorKind::Throttled) {
        refusals_left_ -= response.status == 500 ? 1 : 0;  // a 500 may be a refusal too
        throw Error(error);
    }
}

void BlobUpload::close(const Digest& digest, Opener content, std::uint64_t size) {
    const HttpResponse response = send({.method = "PUT",
                                        .url = location().with_query("digest", digest.str()),
                                        .headers = {{"Content-Type", kBytes}},
                                        .body = std::move(content),
                                        .body_size = size});
    if (response.ok()) {
        return;
    }
    const Error error = session_->failure(response);
    if (response.status == 400 || response.status == 404) {
        location_.reset();  // the upload's bytes are wrong, or the registry has lost them
    }
    throw response.status == 404 ? Error(ErrorKind::Transient, error.what()) : Error(error);
}

}  // namespace graft
