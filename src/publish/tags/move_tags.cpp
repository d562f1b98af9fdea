#include "publish/tags/move_tags.hpp"

#include <fmt/core.h>

#include "publish/tags/floating_tag.hpp"
#include "support/cancel.hpp"

namespace graft {

void require_fixed_tags_free(const std::vector<std::string>& tags, const Digest& digest,
                             Repository& repository) {
    for (const std::string& tag : tags) {
        if (const auto current = repository.resolve_tag(tag); current && *current != digest) {
            throw Error(ErrorKind::Failed,
                        fmt::format("the fixed tag {}:{} already names {}, and this image is {}",
                                    repository.name(), tag, current->str(), digest.str()),
                        "choose another tag, or move it all the same with --force");
        }
    }
}

std::vector<std::string> move_tags(const Image& image, const PendingTags& tags, TagRules rules,
                                   const RepositoryPtr& repository, Workspace& workspace) {
    std::optional<FileLock> lock;  // on this machine, publishes can simply take turns
    if (!std::holds_alternative<InRegistry>(repository->place())) {
        lock.emplace(TagRecordSlot::directory_in(workspace.store()), FileLock::Mode::Exclusive);
    }
    if (!rules.moves_fixed) {
        require_fixed_tags_free(tags.fixed, image.digest(), *repository);
    }
    for (const SourceCommit& each : tags.commits) {
        if (!each.url.empty()) {
            rules.urls.try_emplace(each.commit, each.url, "/");
        }
    }
    std::vector<FloatingTag> contested;
    for (const std::string& tag : rules.moves_back ? std::vector<std::string>() : tags.floating) {
        contested.emplace_back(
            tag,
            TagClaim{.image = image.digest(), .commits = tags.commits, .started = tags.started},
            tags.is_recorded, rules.urls, repository, workspace);
    }
    throw_if_cancelled();

    std::vector<std::string> ours = rules.moves_back ? tags.all() : tags.fixed;
    for (const std::string& tag : ours) {
        if (lock || repository->resolve_tag(tag) != image.digest()) {
            write_tag(image, tag, *repository, workspace.reporter());
        }
    }
    if (rules.moves_back && tags.is_recorded) {
        for (const std::string& tag : tags.floating) {
            TagRecordSlot(tag, repository, workspace.store())
                .write({.image = image.digest(), .started = now_in_milliseconds()},
                       workspace.reporter());
        }
    }
    for (FloatingTag& tag : contested) {
        if (tag.settle(image.manifest, rules.renews_records)) {
            ours.push_back(tag.name());
        }
    }
    return ours;
}

void write_tag(const Image& image, const std::string& tag, Repository& repository,
               Reporter& reporter) {
    repository.put_manifest(image.manifest, tag);
    reporter.note(fmt::format("tagged {}:{}", repository.name(), tag));
}

}  // namespace graft
