#include "upstream/artifact.hpp"

#include <fmt/core.h>

#include "layers/archive/zip_directory.hpp"
#include "store/file_cache.hpp"
#include "support/http/retry.hpp"
#include "support/text/glob.hpp"

namespace graft {
namespace {

bool is_wheel(const ZipDirectory& zip) {
    bool found = false;
    for (const ZipMember& member : zip) {
        found = found || glob_matches("*.dist-info/WHEEL", member.name);
    }
    return found;
}

/// Only the bytes tell whether an artifact was uploaded in a zip.
PinnedFile as_uploaded(PinnedFile file, const std::string& id, const Store& store) {
    if (!looks_like_zip(file.file)) {
        return file;
    }
    const ZipDirectory members(file.file, file.name);
    if (file.name.ends_with(".whl") && is_wheel(members)) {
        return file;
    }
    file.name = fmt::format("artifact-{}.zip", id);
    const bool is_wrapper = members.size() == 1 && members[0].name.ends_with(".zip");
    return is_wrapper ? extract(members[0], file.digest, store) : file;
}

/// Reads the file's name from a Content-Disposition header.
std::string offered_name(const HttpResponse& response) {
    const std::string header = response.header("content-disposition").value_or("");
    return replace_all(trim(cut(cut(header, "filename=").after, ";").before), "\"", "");
}

}  // namespace

std::string bare_artifact_name(std::string_view name) {
    const bool is_file = name.ends_with(".whl") || name.ends_with(".tgz") || contains(name, ".tar");
    return is_file && !name.ends_with(".zip") && !contains(name, '/') ? std::string(name) : "";
}

PinnedUrl pin_url(const Url& url, Workspace& workspace) {
    const auto send = sender_for(url, workspace);
    const HttpResponse response = with_retries(workspace.reporter(), [&] {
        try {
            return send({.method = "HEAD", .url = url});
        } catch (const Error&) {
            return send({.url = url});  // a signed URL allows only GET; the body is dropped unread
        }
    });
    // Some servers answer every HEAD with a length of zero, which no wheel or archive has.
    const auto size = parse_unsigned(response.header("content-length").value_or(""));
    return {.url = url,
            .size = size == 0 ? std::nullopt : size,
            .etag = version_of(response).value_or(""),
            .name = github_artifact_id(url) ? bare_artifact_name(offered_name(response)) : ""};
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
    const auto id = github_artifact_id(pinned.url);
    return {.digest = file.digest, .file = id ? as_uploaded(file, *id, workspace.store()) : file};
}

}  // namespace graft
