#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "build/step_planning.hpp"
#include "layers/change/archive_tree.hpp"
#include "layers/change/host_tree.hpp"
#include "layers/files/accounts.hpp"
#include "support/glob.hpp"
#include "support/text.hpp"
#include "upstream/git_checkout.hpp"

namespace graft {
namespace {

void remove_all_but(const ImagePath& path, const std::vector<ImagePath>& kept, ChangeSet& changes) {
    if (std::ranges::count(kept, path) > 0) {
        return;
    }
    if (!changes.lower().is_real_directory(path) ||
        std::ranges::none_of(kept, [&](const ImagePath& each) { return each.is_below(path); })) {
        changes.remove(path);
        return;
    }
    for (const std::string& name : changes.lower().list(path)) {
        remove_all_but(path / name, kept, changes);
    }
}

void clear_except(const ImagePath& directory, const std::vector<std::string>& keep,
                  ChangeSet& changes) {
    std::vector<ImagePath> kept;
    for (const std::string& pattern : keep) {
        for (const std::string& path :
             expand_glob(pattern, glob_tree_of(changes.lower(), directory))) {
            kept.push_back(directory.navigate(path));
        }
    }
    remove_all_but(directory, kept, changes);
}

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

PlannedStep plan_git(const GitStep& step, const PinnedCommit& pinned, Workspace& workspace) {
    const auto& [url, commit, edits] = pinned;
    const fs::path& scratch = workspace.store().scratch();
    TempPath directory = TempPath::directory(scratch);
    const auto activity = workspace.reporter().begin("fetch " + url.redacted(), 0);
    const UnixTime time = check_out(
        {.url = url, .commit = commit, .history = step.history, .submodules = step.submodules},
        directory.path(), workspace);
    SourceTree tree = spool_host_directory(directory.path(), scratch);
    // Later, when they have reached the disk, removing so many files would take seconds.
    const std::shared_future<void> removal = std::async(
        std::launch::async,
        [doomed = std::move(directory)]() mutable { const TempPath gone(std::move(doomed)); });
    edits.apply_to(tree);
    return {.summary = fmt::format("git {}{} to {}", commit,
                                   edits.touched.empty() ? "" : " with edits", step.to.str()),
            .change_files =
                [&step, removal, tree = std::move(tree)](const StepContext& context) {
                    ChangeSet& changes = *context.changes;
                    const Owner owner = resolve_owner(changes.view(), step.owner);
                    const ImagePath destination = changes.view().resolve(step.to);
                    clear_except(destination, step.keep, changes);
                    merge_tree(tree, destination, owner, changes);
                },
            .commit = SourceCommit{
                .path = step.to.str(), .url = url.recordable(), .commit = commit, .time = time}};
}

PlannedStep plan_copy(const CopyStep& step, const PinnedTree& pinned) {
    return {.summary = "copy to " + step.tree.to.str(),
            .change_files = [&step, &pinned](const StepContext& context) {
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
            }};
}

PlannedStep plan_unpack(const UnpackStep& step, const std::vector<Artifact>& artifacts,
                        ArtifactFiles& files, Workspace& workspace) {
    SourceTree tree;  // one for all, so that no archive's link can redirect another's files
    std::vector<std::string> names;
    for (const Artifact& artifact : artifacts) {
        const PinnedFile archive = files.obtain(artifact).file;
        std::ranges::move(
            read_archive(archive, Exclusions(step.tree.exclude), workspace.store().scratch()),
            std::back_inserter(tree));
        names.push_back(archive.name);
    }
    return {.summary = fmt::format("unpack {} to {}", join(names, " "), step.tree.to.str()),
            .change_files =
                [&step, tree = std::move(tree)](const StepContext& context) {
                    const Owner owner = resolve_owner(context.changes->view(), step.tree.owner);
                    merge_tree(tree, step.tree.to, owner, *context.changes);
                },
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
