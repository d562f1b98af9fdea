#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "build/step_planning.hpp"
#include "layers/change/archive_tree.hpp"
#include "layers/change/host_tree.hpp"
#include "layers/files/accounts.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Matched against the image as the step found it, so that its patterns may overlap.
void remove_matching(const ImagePath& pattern, ChangeSet& changes) {
    const MergedView& before = changes.lower();
    const auto matches = before.lstat(pattern)
                             ? std::vector{pattern.str()}
                             : expand_glob(pattern.str(), glob_tree_of(before, {}));
    if (matches.empty()) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("nothing in the image matches {}", pattern.str()),
                    "check the path, or leave it out");
    }
    for (const std::string& path : matches) {
        changes.remove(ImagePath::parse(path));
    }
}

}  // namespace

PlannedStep plan_copy(const CopyStep& step, const PinnedTree& pinned) {
    return {.summary = "copy to " + step.tree.to.str(),
            .change_files =
                [&step, &pinned](const StepContext& context) {
                    ChangeSet& changes = *context.changes;
                    const Owner owner = resolve_owner(changes.view(), step.tree.owner);
                    if (pinned.is_single_file && !step.to_directory &&
                        !changes.view().is_directory(step.tree.to)) {
                        for (const SourceFile& file : pinned.files) {
                            changes.add_file(step.tree.to, file.entry.mode, owner, file.content);
                        }
                    } else {
                        merge_tree(pinned.files, step.tree.to, owner, changes);
                    }
                },
            .destination = step.tree.to,
            .may_hold_secrets = true};
}

PlannedStep plan_unpack(const UnpackStep& step, const std::vector<Artifact>& artifacts,
                        ArtifactFiles& files, Workspace& workspace) {
    SourceTree tree;  // one for all, so that no archive's link can redirect another's files
    std::vector<std::string> names;
    for (const Artifact& artifact : artifacts) {
        const PinnedFile archive = files.obtain(artifact).file;
        tree.append(
            read_archive(archive, Exclusions(step.tree.exclude), workspace.store().scratch()));
        names.push_back(archive.name);
    }
    return {.summary = fmt::format("unpack {} to {}", join(names, " "), step.tree.to.str()),
            .change_files =
                [&step, tree = std::move(tree)](const StepContext& context) {
                    const Owner owner = resolve_owner(context.changes->view(), step.tree.owner);
                    merge_tree(tree, step.tree.to, owner, *context.changes);
                },
            .destination = step.tree.to,
            .may_hold_secrets = std::ranges::any_of(
                artifacts,
                [](const Artifact& each) { return std::holds_alternative<PinnedFile>(each); }),
            .may_be_cut = true};
}

PlannedStep plan_symlink(const SymlinkStep& step) {
    return {.summary = fmt::format("symlink {} to {}", step.path.str(), step.target),
            .change_files = [&step](const StepContext& context) {
                context.changes->add_symlink(step.path, step.target,
                                             resolve_owner(context.changes->view(), step.owner));
            }};
}

PlannedStep plan_remove(const RemoveStep& step) {
    std::string summary = "remove";
    for (const ImagePath& path : step.paths) {
        summary += " " + path.str();
    }
    return {.summary = summary, .change_files = [&step](const StepContext& context) {
                for (const ImagePath& pattern : step.paths) {
                    remove_matching(pattern, *context.changes);
                }
            }};
}

}  // namespace graft
