#include <fmt/core.h>

#include <future>

#include "build/step_planning.hpp"
#include "layers/files/accounts.hpp"
#include "store/file_cache.hpp"
#include "store/image_contents.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"
#include "upstream/git/checkout.hpp"

namespace graft {
namespace {

/// Tells a later build that what was kept is older than the sources beside it.
constexpr std::string_view kStaleMarker = ".graft-stale";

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

/// The regular files below `directory` that `built-from` matches, by their paths from there.
std::map<ImagePath, SourceFile> old_sources(const GitStep& step, const ImagePath& directory,
                                            const StepContext& context, Workspace& workspace) {
    const MergedView& files = context.changes->lower();
    const ContentFinder find_content =
        contents_of_image(*context.finished, context.trees, workspace);
    Strings patterns = step.built_from;
    for (const std::string& directory_pattern : step.built_from) {
        patterns.push_back(directory_pattern + "/**/*");
    }
    std::map<ImagePath, SourceFile> sources;
    for (const std::string& pattern : patterns) {
        for (const std::string& match : expand_glob(pattern, glob_tree_of(files, directory))) {
            const ImagePath real = files.resolve_parent(directory / match);
            SourceFile file{.path = ImagePath() / match,
                            .entry = files.lstat(real).value_or(Entry::directory({}))};
            if (file.entry.type != EntryType::File) {
                continue;
            }
            if (context.finished->has(*files.origin(real).layer)) {
                find_content(real, file);
            } else {
                file.content = Content::of_bytes(files.read(real).value_or(""));
            }
            sources[file.path] = file;
        }
    }
    return sources;
}

/// Sizes are compared first, since the old contents may take a download.
Strings changed_sources(const GitStep& step, const SourceTree& tree,
                        std::map<ImagePath, SourceFile> old, const Store& store) {
    Strings changed;
    std::vector<std::pair<SourceFile, Content>> of_same_size;
    const PathPatterns watched(step.built_from);
    const PathPatterns built(step.keep);
    for (const SourceFile& file : tree) {
        if (file.entry.type != EntryType::File || !watched.matches(file.path)) {
            continue;
        }
        const auto earlier = old.extract(file.path);
        if (earlier && earlier.mapped().content.size == file.content.size) {
            of_same_size.emplace_back(file, earlier.mapped().content);
        } else {
            changed.emplace_back(file.path.relative());
        }
    }
    for (const auto& [removed, file] : old) {
        if (!built.matches(removed)) {
            changed.emplace_back(removed.relative());
        }
    }
    if (changed.empty()) {
        for (const auto& [file, earlier] : of_same_size) {
            if (Digest::of(*file.content.open()) != FileCache(store).digest_of(earlier)) {
                changed.emplace_back(file.path.relative());
            }
        }
    }
    return changed;
}

/// Gives the sources that changed since the kept files were built. Throws unless `stale` is set.
Strings stale_sources(const GitStep& step, const SourceTree& tree, const ImagePath& directory,
                      const StepContext& context, Workspace& workspace) {
    const MergedView& base = context.changes->lower();
    if (step.built_from.empty() || base.list(directory).empty()) {
        return {};
    }
    Strings changed = changed_sources(step, tree, old_sources(step, directory, context, workspace),
                                      workspace.store());
    if (changed.empty() && base.exists(directory / kStaleMarker)) {
        const std::string listed = base.read(directory / kStaleMarker).value_or("");
        for (const std::string_view path : split_lines(trim(listed))) {
            changed.emplace_back(path);
        }
    }
    if (!changed.empty() && !step.accepts_stale) {
        throw Error::bad_input(
            "what the base built in {} would be stale, since these have changed: {}",
            directory.str(), list_briefly(changed))
            .with_hint(
                "use a base that was built from them, or go on with the old build: 'stale: true' in the step, or --set stale=true for atom-source");
    }
    return changed;
}

}  // namespace

PlannedStep plan_kind(const Pinned<GitStep>& pinned, const PlanContext& planning) {
    const GitStep& step = pinned.step;
    const auto& [url, commit, tag, edits] = pinned.source;
    Workspace& workspace = *planning.workspace;
    const fs::path& scratch = workspace.store().scratch();
    TempPath directory = TempPath::directory(scratch);
    const auto activity = workspace.reporter().begin("fetch " + url.redacted(), 0);
    const UnixTime time = check_out({.url = url,
                                     .commit = commit,
                                     .history = step.history,
                                     .submodules = step.submodules,
                                     .tag = tag,
                                     .accepts_lfs_pointers = step.accepts_lfs_pointers,
                                     .rules = planning.rules},
                                    directory.path(), workspace);
    SourceTree tree = spool_host_directory(directory.path(), scratch);
    // The checkout is removed now, since that takes seconds once its files have reached the disk.
    const std::shared_future<void> removal = std::async(
        std::launch::async,
        [doomed = std::move(directory)]() mutable { const TempPath gone(std::move(doomed)); });
    edits.apply_to(tree);
    FileWork work{
        .destination = step.to,
        .may_hold_secrets = !edits.touched.empty(),
        .commit = SourceCommit{
            .path = step.to.str(), .url = url.recordable(), .commit = commit, .time = time}};
    work.apply = [&step, &workspace, removal, tree = std::move(tree)](const StepContext& context) {
        ChangeSet& changes = *context.changes;
        const Owner owner = resolve_owner(changes.view(), step.owner);
        const ImagePath destination = changes.view().resolve(step.to);
        const auto stale = stale_sources(step, tree, destination, context, workspace);
        clear_except(destination, step.keep, changes);
        merge_tree(tree, destination, owner, changes);
        if (!stale.empty()) {
            changes.add_file(destination / kStaleMarker, kPlainMode, owner,
                             Content::of_bytes(join(stale, "\n") + "\n"));
        }
        return StepEffects();
    };
    return {.summary = fmt::format("git {}{} to {}", commit,
                                   edits.touched.empty() ? "" : " with edits", step.to.str()),
            .work = std::move(work)};
}

}  // namespace graft
