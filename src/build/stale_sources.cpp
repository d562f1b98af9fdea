#include "build/stale_sources.hpp"

#include "store/file_cache.hpp"
#include "store/image_contents.hpp"

namespace graft {
namespace {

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
    const PathPatterns built(step.keep);
    for (const SourceFile& file : tree) {
        if (file.entry.type != EntryType::File) {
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

}  // namespace

SourceTree watched_sources(const Pinned<GitStep>& pinned, const SourceTree& commit) {
    const PathPatterns patterns(pinned.step.built_from);
    const GitEdits& edits = pinned.source.edits;
    SourceTree watched;
    for (const SourceTree* tree : {&commit, &edits.files}) {
        for (const SourceFile& file : *tree) {
            if (patterns.matches(file.path) &&
                (tree != &commit || !edits.touched.contains(file.path))) {
                watched.push_back(file);
            }
        }
    }
    return watched;
}

Strings stale_sources(const GitStep& step, const SourceTree& watched, const ImagePath& directory,
                      const StepContext& context, Workspace& workspace) {
    const MergedView& base = context.changes->lower();
    if (step.built_from.empty() || base.list(directory).empty()) {
        return {};
    }
    Strings changed = changed_sources(
        step, watched, old_sources(step, directory, context, workspace), workspace.store());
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

}  // namespace graft
