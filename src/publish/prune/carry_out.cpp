#include <fmt/core.h>

#include "publish/prune/plan.hpp"
#include "registry/media_type.hpp"
#include "support/json.hpp"
#include "support/text/encoding.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// Some registries delete by digest alone, which would take the manifest's other tags too. There
/// the tag is moved to a throw-away manifest, and that is deleted.
void displace_tag(const std::string& tag, Repository& repository, const RemoteTags& tags) {
    const std::string bytes = compact_json({{"comment", "graft prune " + random_hex(16)}});
    const Descriptor config = Descriptor::of(media_type::kOciConfig, bytes);
    const Manifest decoy = Manifest::make(media_type::kOciManifest, config, {});
    // A registry that never deletes says so before it is left with a decoy.
    tags.delete_manifest(decoy.digest());
    repository.put_blob(config, string_opener(bytes));
    // The first round has no tag, so the tag is never stranded on an undeletable manifest.
    for (const std::string& name : {std::string(), tag}) {
        repository.put_manifest(decoy, name);
        tags.delete_manifest(decoy.digest());
    }
}

}  // namespace

void carry_out(const PrunePlan& plan, const RepositoryName& name, DockerHub* hub,
               Workspace& workspace) {
    const RepositoryPtr repository = workspace.open(InRegistry{name});
    const RemoteTags tags = workspace.open_tags(name);
    const auto remove = [&](const PlannedTag& tag) {
        const auto current = repository->resolve_tag(tag.name);
        if (current.value_or(tag.digest) != tag.digest) {
            throw Error::failed("it has moved since the plan was made")
                .with_hint("run the command again");
        }
        if (hub != nullptr) {
            hub->delete_tag(tag.name);
        } else if (current && !tags.try_delete_tag(tag.name) &&
                   !contains(plan.manifests, tag.digest)) {
            displace_tag(tag.name, *repository, tags);
        }
    };
    // No later run can find a manifest that has lost its tags, so a failure must not strand any.
    std::optional<Error> failure;
    std::map<std::string, Digest> expected = plan.kept;
    for (const PlannedTag& tag : plan.tags) {
        try {
            if (tag.remove && !failure) {
                in_context(fmt::format("removing {}:{}", name.str(), tag.name),
                           [&] { remove(tag); });
                expected[tag.name] = tag.digest;  // the tag may go only with its manifest
            }
        } catch (const Error& error) {
            failure = error;
        }
    }
    for (const Digest& digest : still_unneeded(plan, expected, name, hub, workspace)) {
        try {
            tags.delete_manifest(digest, hub != nullptr);
        } catch (const Error& error) {
            workspace.reporter().warn("{}@{} is left: {}", name.str(), digest.str(), error.what());
            failure = error;
        }
    }
    if (failure) {
        throw Error(failure->kind(), fmt::format("not all was removed: {}", failure->what()),
                    failure->hint());
    }
}

}  // namespace graft
