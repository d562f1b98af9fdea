#include "upstream/artifact.hpp"

#include <fmt/core.h>

#include "layers/archive/zip_directory.hpp"
#include "store/file_cache.hpp"
#include "support/http/parallel_download.hpp"
#include "support/http/retry.hpp"
#include "support/text.hpp"
#include "upstream/github/api.hpp"

namespace graft {
namespace {

HttpResponse successful(HttpResponse response) {
    if (!response.ok()) {
        throw status_error(response, {}, "check the URL; it may have expired");
    }
    return response;
}

/// GitHub's download address ends in "zip", after the artifact's id.
std::optional<std::string> github_artifact_id(const Url& url) {
    std::string_view id = cut_last(url.redacted(), "/actions/artifacts/").after;
    return consume_suffix(id, "/zip") && parse_unsigned(id) ? std::optional<std::string>(id)
                                                            : std::nullopt;
}

HttpSender sender_for(const Url& url, Workspace& workspace) {
    if (github_artifact_id(url)) {
        if (GitHubApi api(workspace); api.serves_artifact(url)) {
            return [api](HttpRequest request) mutable { return api.send(std::move(request)); };
        }
    }
    return [&workspace](HttpRequest request) {
        return successful(workspace.http().send(std::move(request)));
    };
}

std::optional<std::string> version_of(const HttpResponse& response) {
    const auto etag = response.header("etag");
    return etag ? etag : response.header("last-modified");
}

Error changed(const Url& url, std::string_view what, std::string_view was, std::string_view is) {
    return {ErrorKind::Failed,
            fmt::format("{} has changed since it was pinned: its {} was {}, and is {}",
                        url.redacted(), what, was, is),
            "a job that is run again replaces its artifacts; resolve again to take the new one"};
}

PinnedFile without_wrapper(PinnedFile zip, const Store& store) {
    const std::vector<ZipMember> members = read_zip_directory(zip.file, zip.name);
    if (members.size() != 1 || !members.front().name.ends_with(".zip")) {
        return zip;
    }
    return extract(members.front(), zip.digest, store);
}

void require_as_pinned(const PinnedFile& file, const PinnedUrl& pinned) {
    if (pinned.digest && file.digest != *pinned.digest) {
        throw changed(pinned.url, "SHA-256", pinned.digest->hex(), file.digest.hex());
    }
    if (pinned.size && file.file.size() != *pinned.size) {
        throw changed(pinned.url, "size", std::to_string(*pinned.size),
                      std::to_string(file.file.size()));
    }
}

SourcePtr open_download(const PinnedUrl& pinned, Workspace& workspace) {
    const auto send = [&pinned, attempt = sender_for(pinned.url, workspace)](HttpRequest request) {
        HttpResponse response = attempt(std::move(request));
        const std::string etag = version_of(response).value_or(pinned.etag);
        if (!pinned.digest && !pinned.etag.empty() && etag != pinned.etag) {
            throw changed(pinned.url, "ETag", pinned.etag, etag);
        }
        return response;
    };
    return parallel_download({.url = pinned.url}, pinned.size.value_or(0), send,
                             workspace.reporter());
}

PinnedFile find_or_fetch(const PinnedUrl& pinned, const std::string& name, Workspace& workspace) {
    const FileCache cache(workspace.store());
    Reporter& reporter = workspace.reporter();
    const std::uint64_t size = pinned.size.value_or(0);
    // A query is most often a signature, which will not come again.
    const auto key = pinned.etag.empty() || pinned.has_query
                         ? std::nullopt
                         : std::optional(Digest::of(
                               fmt::format("{}\n{}\n{}", pinned.url.str(), pinned.etag, size)));
    if (auto kept = key ? cache.find(*key, name) : std::nullopt;
        kept && pinned.digest.value_or(kept->digest) == kept->digest) {
        reporter.note(fmt::format("reused {} ({})", name, format_size(kept->file.size())));
        return *std::move(kept);
    }
    const auto receive = [&] {
        return cache.receive(
            *reporter.track(open_download(pinned, workspace), "download " + name, size), name, key,
            [&](const PinnedFile& file) { require_as_pinned(file, pinned); });
    };
    PinnedFile file = pinned.has_query && !contains(pinned.url.str(), '?')
                          ? in_context("without the query that was withheld from the lock", receive)
                          : receive();
    reporter.note(fmt::format("downloaded {} ({})", name, format_size(file.file.size())));
    return file;
}

}  // namespace

PinnedUrl pin_url(const Url& url, Workspace& workspace) {
    const auto send = sender_for(url, workspace);
    const HttpResponse response = with_retries(workspace.reporter(), [&] {
        std::optional<HttpResponse> head;
        best_effort([&] { head = send({.method = "HEAD", .url = url}); }, [](const Error&) {});
        // A signed URL is good for GET alone. Its body is dropped unread.
        return head ? *std::move(head) : send({.url = url});
    });
    // Some servers answer every HEAD with a length of zero, which no wheel or archive has.
    const auto size = parse_unsigned(response.header("content-length").value_or(""));
    return {.url = url,
            .size = size == 0 ? std::nullopt : size,
            .etag = version_of(response).value_or("")};
}

PinnedFile extract(const ZipMember& member, const Digest& archive, const Store& store) {
    const FileCache cache(store);
    const Digest key = Digest::of(fmt::format("{}+{}", archive.str(), member.header_offset));
    const std::string name = fs::path(member.name).filename();
    auto kept = cache.find(key, name);
    return kept ? *std::move(kept) : cache.receive(*member.open(), name, key);
}

Download download(const PinnedUrl& pinned, Workspace& workspace) {
    const auto id = github_artifact_id(pinned.url);
    const PinnedFile file = find_or_fetch(
        pinned, id ? fmt::format("artifact-{}.zip", *id) : pinned.url.file_name(), workspace);
    return {.digest = file.digest, .file = id ? without_wrapper(file, workspace.store()) : file};
}

}  // namespace graft
