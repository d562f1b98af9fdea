#include <fmt/core.h>

#include "layers/archive/zip_directory.hpp"
#include "layers/codec/decompress.hpp"
#include "store/file_cache.hpp"
#include "support/http/lasting_download.hpp"
#include "support/http/parallel_download.hpp"
#include "support/http/retry.hpp"
#include "support/os/leftovers.hpp"
#include "support/text/strings.hpp"
#include "upstream/artifact.hpp"
#include "upstream/github/api.hpp"

namespace graft {
namespace {

std::string name_of(const PinnedUrl& pinned) {
    const auto id = github_artifact_id(pinned.url);
    if (!id) {
        return pinned.url.file_name();
    }
    return pinned.name.empty() ? "artifact-" + *id : pinned.name;
}

/// Returns nothing if the server gives no way to notice a change of content.
std::optional<Digest> version_key(const PinnedUrl& pinned) {
    if (pinned.etag.empty()) {
        return std::nullopt;
    }
    return Digest::of(
        fmt::format("{}\n{}\n{}", pinned.url.str(), pinned.etag, pinned.size.value_or(0)));
}

/// A query is most often a signature, which will not come again.
std::optional<Digest> key_to_keep(const PinnedUrl& pinned) {
    if (pinned.digest && pinned.etag.empty()) {
        return FileCache::key_of_content(*pinned.digest);
    }
    return pinned.has_query || pinned.size.value_or(UINT64_MAX) < FileCache::kWorthKeeping
               ? std::nullopt
               : version_key(pinned);
}

/// Without a digest, nothing would show what a power cut has done to the part that is here.
std::optional<Digest> key_to_resume(const PinnedUrl& pinned) {
    const auto version = version_key(pinned);
    return pinned.digest || !version ? pinned.digest : Digest::of(version->str() + boot_id());
}

Error changed(ErrorKind kind, const Url& url, std::string_view what, std::string_view was,
              std::string_view is) {
    return {kind,
            fmt::format("{} has changed since it was pinned: its {} was {}, and is {}",
                        url.redacted(), what, was, is),
            "a job that is run again replaces its artifacts; resolve again to take the new one"};
}

void require_as_pinned(const PinnedFile& file, const PinnedUrl& pinned) {
    if (pinned.digest && file.digest != *pinned.digest) {
        throw changed(ErrorKind::Damaged, pinned.url, "SHA-256", pinned.digest->hex(),
                      file.digest.hex());
    }
    if (pinned.size && file.file.size() != *pinned.size) {
        throw changed(ErrorKind::Damaged, pinned.url, "size", std::to_string(*pinned.size),
                      std::to_string(file.file.size()));
    }
}

enum class Scrutiny : std::uint8_t { Outline, EveryByte };

/// Judges an archive by its own checksums.
bool is_sound(const PinnedFile& archive, Scrutiny scrutiny) {
    try {
        if (looks_like_zip(archive.file) || archive.name.ends_with(".zip") ||
            archive.name.ends_with(".whl")) {
            for (const ZipMember& member : ZipDirectory(archive.file, archive.name)) {
                if (scrutiny == Scrutiny::EveryByte) {
                    drain(*member.open());
                }
            }
        } else if (scrutiny == Scrutiny::EveryByte) {
            drain(*decompress(archive.file.open()));
        }
        return true;
    } catch (const Error&) {
        return false;
    }
}

SourcePtr open_download(const PinnedUrl& pinned, Workspace& workspace) {
    const auto send = [&pinned, attempt = sender_for(pinned.url, workspace)](HttpRequest request) {
        HttpResponse response = attempt(std::move(request));
        const std::string etag = version_of(response).value_or(pinned.etag);
        if (!pinned.digest && !pinned.etag.empty() && etag != pinned.etag) {
            throw changed(ErrorKind::Failed, pinned.url, "ETag", pinned.etag, etag);
        }
        return response;
    };
    const std::uint64_t size = pinned.size.value_or(0);
    if (const auto key = key_to_resume(pinned)) {
        return lasting_download(workspace.store().fetch_cache().partial(*key), {.url = pinned.url},
                                size, send, workspace.reporter());
    }
    return parallel_download({.url = pinned.url}, 0, size, send, workspace.reporter());
}

PinnedFile fetch(const PinnedUrl& pinned, Workspace& workspace) {
    const std::string name = name_of(pinned);
    Reporter& reporter = workspace.reporter();
    std::optional<Digest> last_received;
    const auto approve = [&](const PinnedFile& file) {
        require_as_pinned(file, pinned);
        // A file that arrives with the same damage twice is accepted, and its step reports that.
        if (!pinned.digest && std::exchange(last_received, file.digest) != file.digest &&
            !is_sound(file, file.file.size() < FileCache::kWorthKeeping ? Scrutiny::EveryByte
                                                                        : Scrutiny::Outline)) {
            throw Error::damaged("{} arrived damaged", pinned.url.redacted());
        }
    };
    return with_refetches(reporter, [&] {
        return FileCache(workspace.store())
            .receive(*reporter.track(open_download(pinned, workspace), "download " + name,
                                     pinned.size.value_or(0)),
                     name, key_to_keep(pinned), approve);
    });
}

}  // namespace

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
        HttpResponse response = workspace.http().send(std::move(request));
        if (!response.ok()) {
            throw status_error(response, {}, "check the URL; it may have expired");
        }
        return response;
    };
}

std::optional<std::string> version_of(const HttpResponse& response) {
    const auto etag = response.header("etag");
    return etag ? etag : response.header("last-modified");
}

PinnedFile find_or_fetch(const PinnedUrl& pinned, Workspace& workspace) {
    const std::string name = name_of(pinned);
    Reporter& reporter = workspace.reporter();
    std::optional<Claim> claim;
    if (const auto key = key_to_keep(pinned)) {
        claim = workspace.store().claim(*key, name, reporter);
        if (auto kept = FileCache(workspace.store()).find(*key, name);
            kept && pinned.digest.value_or(kept->digest) == kept->digest) {
            reporter.note("reused {} ({})", name, format_size(kept->file.size()));
            return *std::move(kept);
        }
    }
    PinnedFile file = pinned.has_query && !contains(pinned.url.str(), '?')
                          ? in_context("without the query that was withheld from the lock",
                                       [&] { return fetch(pinned, workspace); })
                          : fetch(pinned, workspace);
    reporter.note("downloaded {} ({})", name, format_size(file.file.size()));
    return file;
}

void discard_if_damaged(const PinnedUrl& pinned, Workspace& workspace) {
    const FileCache cache(workspace.store());
    const auto key = pinned.digest ? std::nullopt : key_to_keep(pinned);
    if (const auto kept = key ? cache.find(*key, name_of(pinned)) : std::nullopt;
        key && kept && !is_sound(*kept, Scrutiny::EveryByte)) {
        cache.forget(*key);
    }
}

}  // namespace graft
