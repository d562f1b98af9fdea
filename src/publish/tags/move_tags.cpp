#include "publish/tags/move_tags.hpp"

#include "publish/tags/floating_tag.hpp"
#include "publish/tags/publication.hpp"
#include "registry/transfer.hpp"
#include "support/threads/cancel.hpp"

namespace graft {

void require_fixed_tags_free(const Strings& tags, const Digest& digest, Repository& repository) {
    for (const std::string& tag : tags) {
        if (const auto current = repository.resolve_tag(tag); current && *current != digest) {
            throw Error::failed("the fixed tag {}:{} already names {}, and this image is {}",
                                repository.name(), tag, current->str(), digest.str())
                .with_hint(
                    "choose another tag, such as ${{ timestamp }} for several images a day, or move it all the same with --force");
        }
    }
}

Strings move_tags(const Image& image, const PendingTags& tags, TagRules rules,
                  const RepositoryPtr& repository, Workspace& workspace) {
    std::optional<FileLock> lock;  // on this machine, publishes can simply take turns
    if (!repository->is_registry()) {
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
    for (const std::string& tag : rules.moves_back ? Strings() : tags.floating) {
        contested.emplace_back(tag,
                               TagClaim{.image = image.digest(),
                                        .commits = tags.commits,
                                        .started = tags.started,
                                        .inputs = digest_of_inputs(image)},
                               tags.is_recorded, rules.urls, repository, workspace);
    }
    std::map<std::string, std::optional<Digest>> holders;
    for (const std::string& tag : rules.moves_back&& tags.is_recorded ? tags.floating : Strings()) {
        holders[tag] = repository->resolve_tag(tag);
    }
    throw_if_cancelled();

    Strings ours = rules.moves_back ? tags.all() : tags.fixed;
    bool is_new = false;
    for (const std::string& tag : ours) {
        is_new = write_tag(image, tag, *repository, workspace.reporter()) || is_new;
    }
    for (const auto& [tag, holder] : holders) {
        const TagRecordSlot slot(tag, repository, workspace.store());
        TagRecord record = slot.read()
                               .value_or(TagRecord())
                               .after_move(holder, image.digest(), now_in_milliseconds());
        std::erase(record.barred, digest_of_inputs(image));
        slot.try_write(record, workspace.reporter());
    }
    for (FloatingTag& tag : contested) {
        const bool was_ours = tag.is_ours();
        if (tag.settle(image, rules.renews_records)) {
            is_new = is_new || !was_ours;
            ours.push_back(tag.name());
        }
    }
    if (is_new && tags.is_recorded) {
        record_publication(image.manifest, ours, *repository, workspace.reporter());
    }
    return ours;
}

bool has_tag_already(const Digest& digest, const std::string& tag, Repository& repository) {
    return !tag.empty() && repository.is_registry() && repository.resolve_tag(tag) == digest;
}

bool write_tag(const Image& image, const std::string& tag, Repository& repository,
               Reporter& reporter) {
    if (has_tag_already(image.digest(), tag, repository)) {
        return false;
    }
    put_image(image, tag, repository, reporter);
    reporter.note("tagged {}:{}", repository.name(), tag);
    return true;
}

}  // namespace graft
