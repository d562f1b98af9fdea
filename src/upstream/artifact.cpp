#include "upstream/artifact.hpp"

#include <fmt/core.h>

#include "layers/archive/zip_directory.hpp"
#include "store/file_cache.hpp"
#include "support/http/retry.hpp"
#include "support/text.hpp"
#include "upstream/fetch.hpp"

namespace graft {
namespace {

PinnedFile without_wrapper(PinnedFile zip, const Store& store) {
    const std::vector<ZipMember> members = read_zip_directory(zip.file, zip.name);
    if (members.size() != 1 || !members.front().name.ends_with(".zip")) {
        return zip;
    }
    return extract(members.front(), zip.digest, store);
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
    const PinnedFile file = find_or_fetch(pinned, workspace);
    return {
        .digest = file.digest,
        .file = github_artifact_id(pinned.url) ? without_wrapper(file, workspace.store()) : file};
}

}  // namespace graft
