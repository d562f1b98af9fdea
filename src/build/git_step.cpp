#include <fmt/core.h>

#include <future>

#include "build/stale_sources.hpp"
#include "build/step_planning.hpp"
#include "layers/files/accounts.hpp"
#include "recipe/portable.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"
#include "upstream/git/checkout.hpp"
#include "upstream/git/clone.hpp"

namespace graft {
namespace {

void remove_all_but(const ImagePath& path, const std::vector<ImagePath>& kept, ChangeSet& changes) {
    if (contains(kept, path)) {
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

void clear_except(const ImagePath& directory, const Strings& keep, ChangeSet& changes) {
    std::vector<ImagePath> kept;
    for (const std::string& pattern : keep) {
        for (const std::string& path :
             expand_glob(pattern, glob_tree_of(changes.lower(), directory))) {
            kept.push_back(directory.navigate(path));
        }
    }
    remove_all_but(directory, kept, changes);
}

/// The commit's files, with the means to wait until its checkout has been cleared away.
struct CommitFiles {
    SourceTree tree;
    UnixTime time = 0;
    std::shared_future<void> removal;
};

CommitFiles fetch_commit_files(const Pinned<GitStep>& pinned, BuildRules rules,
                               Workspace& workspace) {
    const auto& [step, source] = pinned;
    const fs::path& scratch = workspace.store().scratch();
    TempPath directory = TempPath::directory(scratch);
    const auto activity = workspace.reporter().begin("fetch " + source.url.redacted(), 0);
    const UnixTime time = check_out({.url = source.url,
                                     .commit = source.commit,
                                     .history = step.history,
                                     .submodules = step.submodules,
                                     .tag = source.tag,
                                     .accepts_lfs_pointers = step.accepts_lfs_pointers,
                                     .rules = rules},
                                    directory.path(), workspace);
    SourceTree tree = spool_host_directory(directory.path(), scratch);
    // The checkout is removed now, since that takes seconds once its files have reached the disk.
    return {.tree = std::move(tree),
            .time = time,
            .removal = std::async(std::launch::async, [doomed = std::move(directory)]() mutable {
                const TempPath gone(std::move(doomed));
            })};
}

/// The edits decide whether the kept files are stale, and are left for a layer of their own.
void place_commit(const Pinned<GitStep>& pinned, const SourceTree& tree, const StepContext& context,
                  Workspace& workspace) {
    const GitStep& step = pinned.step;
    ChangeSet& changes = *context.changes;
    const Owner owner = resolve_owner(changes.view(), step.owner);
    const ImagePath destination = changes.view().resolve(step.to);
    const auto stale =
        stale_sources(step, watched_sources(pinned, tree), destination, context, workspace);
    clear_except(destination, step.keep, changes);
    merge_tree(tree, destination, owner, changes);
    if (!stale.empty()) {
        changes.add_file(destination / kStaleMarker, kPlainMode, owner,
                         Content::of_bytes(join(stale, "\n") + "\n"));
    }
}

/// Spells out all that the commit's layer depends on, apart from the files below it.
std::string identity_of_commit(const Pinned<GitStep>& pinned, const LocalClone& clone) {
    const auto& [step, source] = pinned;
    const PathPatterns watched(step.built_from);
    const auto touched =
        filtered(std::vector(source.edits.touched.begin(), source.edits.touched.end()),
                 [&](const ImagePath& path) { return watched.matches(path); });
    return compact_json({kCurrentRules, portable_recipe("", {{.action = step}}), step.built_from,
                         source.url.str(), source.commit,
                         source.tag ? source.tag->name + source.tag->object : "",
                         read_file_if_present(clone.git_path("shallow")), touched,
                         digest_of(watched_sources(pinned, {}))});
}

void list_untracked(const Strings& paths, Reporter& reporter) {
    constexpr std::size_t kMostListed = 200;
    const std::size_t listed = std::min(paths.size(), kMostListed);
    if (listed > 0) {
        reporter.note(
            "untracked files go into the image: {}{}", join(std::span(paths).first(listed), ", "),
            paths.size() > listed ? fmt::format(" and {} more", paths.size() - listed) : "");
    }
}

PlannedStep plan_edits(const Pinned<GitStep>& pinned) {
    const auto apply = [&pinned](const StepContext& context) {
        const MergedView& files = context.changes->view();
        pinned.source.edits.apply_to(files.resolve(pinned.step.to),
                                     resolve_owner(files, pinned.step.owner), *context.changes);
        return StepEffects();
    };
    return {
        .summary = "edits to " + pinned.step.to.str(),
        .work = FileWork{.apply = apply, .destination = pinned.step.to, .may_hold_secrets = true}};
}

}  // namespace

PlannedStep plan_kind(const Pinned<GitStep>& pinned, const PlanContext& planning) {
    const auto& [step, source] = pinned;
    Workspace& workspace = *planning.workspace;
    FileWork work{.destination = step.to};
    SourceCommit commit{
        .path = step.to.str(), .url = source.url.recordable(), .commit = source.commit};
    // A checkout that is being edited is built again and again, so it is read only if the store
    // lacks its commit's layer. Any other commit is fetched now, beside the other steps' inputs.
    if (const auto clone =
            step.uncommitted && step.ref == "HEAD" ? LocalClone::at(source.url) : std::nullopt) {
        commit.time = clone->commit_time(source.commit);
        work.identity = identity_of_commit(pinned, *clone);
        work.apply = [&pinned, &workspace](const StepContext& context) {
            place_commit(pinned, fetch_commit_files(pinned, context.rules, workspace).tree, context,
                         workspace);
            return StepEffects();
        };
    } else {
        CommitFiles files = fetch_commit_files(pinned, planning.rules, workspace);
        commit.time = files.time;
        work.apply = [&pinned, &workspace, files = std::move(files)](const StepContext& context) {
            place_commit(pinned, files.tree, context, workspace);
            return StepEffects();
        };
    }
    work.commit = commit;
    PlannedStep planned{.summary = fmt::format("git {} to {}", source.commit, step.to.str()),
                        .work = std::move(work)};
    if (!source.edits.touched.empty()) {
        list_untracked(source.edits.untracked, workspace.reporter());
        planned.sequel.push_back(plan_edits(pinned));
    }
    return planned;
}

}  // namespace graft
