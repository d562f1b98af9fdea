#include "upstream/artifact.hpp"

#include <fmt/core.h>

#include "support/http/download.hpp"
#include "support/http/retry.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

HttpResponse successful(HttpResponse response) {
    if (!response.ok()) {
        throw status_error(response, {}, "check the URL; it may have expired");
    }
    return response;
}

Error changed(const Url& url) {
    return {ErrorKind::Failed, fmt::format("{} has changed since it was resolved", url.redacted()),
            "run the command again"};
}

}  // namespace

PinnedFile pin_file(const fs::path& path) {
    InputFile file(path);
    Digest digest = Digest::of(*file.open());
    return {.file = std::move(file), .digest = std::move(digest), .name = path.filename()};
}

PinnedUrl pin_url(const Url& url, Workspace& workspace) {
    const HttpResponse response = with_retries(workspace.reporter(), [&] {
        HttpResponse head = workspace.http().send({.method = "HEAD", .url = url});
        // A signed URL is good for GET alone. Its body is dropped unread.
        return successful(head.ok() ? std::move(head) : workspace.http().send({.url = url}));
    });
    // Some servers answer every HEAD with a length of zero, which no wheel or archive has.
    const auto size = parse_unsigned(response.header("content-length").value_or(""));
    return {.url = url,
            .size = size == 0 ? std::nullopt : size,
            .etag = response.header("etag").value_or("")};
}

PinnedFile spool(Source& content, std::string name, const fs::path& scratch) {
    const TempPath path(scratch);
    FileSink file(path.path(), 0600);
    TeeSource stored(content, file);
    Digest digest = Digest::of(stored);
    return {.file = InputFile(path.path()), .digest = std::move(digest), .name = std::move(name)};
}

PinnedFile download(const PinnedUrl& pinned, Workspace& workspace) {
    const auto send = [&](const HttpRequest& request) {
        HttpResponse response = successful(workspace.http().send(request));
        if (!pinned.etag.empty() && response.header("etag").value_or(pinned.etag) != pinned.etag) {
            throw changed(pinned.url);
        }
        return response;
    };
    Reporter& reporter = workspace.reporter();
    const std::string name = pinned.url.file_name();
    const SourcePtr body = reporter.track(resumable_download({.url = pinned.url}, send, reporter),
                                          "download " + name, pinned.size.value_or(0));
    PinnedFile file = spool(*body, name, workspace.store().scratch());
    if (pinned.size && file.file.size() != *pinned.size) {
        throw changed(pinned.url);
    }
    reporter.note(fmt::format("downloaded {} ({})", name, format_size(file.file.size())));
    return file;
}

}  // namespace graft
