#include "upstream/artifact.hpp"

#include <fmt/core.h>

#include "layers/archive/zip_directory.hpp"
#include "support/http/download.hpp"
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

/// One attempt, which throws unless it succeeds.
std::function<HttpResponse(HttpRequest)> sender_for(const Url& url, Workspace& workspace) {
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

PinnedFile without_wrapper(PinnedFile zip, const fs::path& scratch) {
    const std::vector<ZipMember> members = read_zip_directory(zip.file, zip.name);
    if (members.size() != 1 || !members.front().name.ends_with(".zip")) {
        return zip;
    }
    return spool(*members.front().open(), fs::path(members.front().name).filename(), scratch);
}

}  // namespace

PinnedFile pin_file(const fs::path& path) {
    InputFile file(path);
    Digest digest = Digest::of(*file.open());
    return {.file = std::move(file), .digest = std::move(digest), .name = path.filename()};
}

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

PinnedFile spool(Source& content, std::string name, const fs::path& scratch) {
    const TempPath path(scratch);
    FileSink file(path.path(), 0600);
    TeeSource stored(content, file);
    Digest digest = Digest::of(stored);
    return {.file = InputFile(path.path()), .digest = std::move(digest), .name = std::move(name)};
}

Download download(const PinnedUrl& pinned, Workspace& workspace) {
    const Url& url = pinned.url;
    const auto send = [&, attempt = sender_for(url, workspace)](HttpRequest request) {
        HttpResponse response = attempt(std::move(request));
        const std::string etag = version_of(response).value_or(pinned.etag);
        if (!pinned.digest && !pinned.etag.empty() && etag != pinned.etag) {
            throw changed(url, "ETag", pinned.etag, etag);
        }
        return response;
    };
    Reporter& reporter = workspace.reporter();
    const auto id = github_artifact_id(url);
    const std::string name = id ? fmt::format("artifact-{}.zip", *id) : url.file_name();
    const SourcePtr body = reporter.track(resumable_download({.url = url}, send, reporter),
                                          "download " + name, pinned.size.value_or(0));
    const auto receive = [&] { return spool(*body, name, workspace.store().scratch()); };
    const PinnedFile file =
        pinned.has_query && !contains(url.str(), '?')
            ? in_context("without the query that was withheld from the lock", receive)
            : receive();
    if (pinned.digest && file.digest != *pinned.digest) {
        throw changed(url, "SHA-256", pinned.digest->hex(), file.digest.hex());
    }
    if (pinned.size && file.file.size() != *pinned.size) {
        throw changed(url, "size", std::to_string(*pinned.size), std::to_string(file.file.size()));
    }
    reporter.note(fmt::format("downloaded {} ({})", name, format_size(file.file.size())));
    return {.digest = file.digest,
            .file = id ? without_wrapper(file, workspace.store().scratch()) : file};
}

}  // namespace graft
