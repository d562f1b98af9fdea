#include "layers/change/docker_copy.hpp"
#include "layers/change/ignore_rules.hpp"
#include "support/error.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

/// In Docker's patterns, only ^ negates a class.
std::string as_glob(std::string_view pattern) {
    return replace_all(ImagePath().navigate(pattern).str(), "[!", "[\\!");
}

Strings matches_of(std::string_view pattern, const MergedView& files) {
    std::string glob = as_glob(pattern);
    if (!has_wildcards(glob)) {
        return {glob};
    }
    while (contains(glob, "**")) {  // Docker has no such wildcard here
        glob = replace_all(glob, "**", "*");
    }
    return expand_glob(glob, glob_tree_of(files, {}));
}

bool may_match_below(std::string_view glob, const ImagePath& directory) {
    const auto wanted = split(glob.substr(1), '/');
    for (std::size_t i = 0; const std::string_view name : directory.parts()) {
        if (i < wanted.size() && contains(wanted[i], "**")) {
            return true;
        }
        if (i == wanted.size() || !glob_matches(wanted[i], name)) {
            return false;
        }
        ++i;
    }
    return true;
}

Error missing_source(const ImagePath& path) {
    return Error::not_found("there is no {}", path.relative())
        .with_hint("check the path, any link on it, and .dockerignore");
}

class SourceSelector {
public:
    SourceSelector(const MergedView& files, const Strings& exclusions,
                   const ContentFinder& find_content)
        : files_(&files), excluded_(join(exclusions, "\n")), find_content_(&find_content) {}

    /// Unless `wanted` is empty, a directory gives only what matches that glob, with its parents.
    [[nodiscard]] CopySource select(const ImagePath& named, const std::string& wanted) const {
        const ImagePath real = files_->resolve(named);
        if (!real.is_root() && !files_->exists(real)) {
            throw missing_source(named);
        }
        CopySource source{.name = std::string(real.name()),
                          .is_directory = real.is_root() || files_->is_directory(real)};
        if (!source.is_directory) {
            collect(real, ImagePath() / named.name(), "", source.files);
        }
        for (const std::string& name : files_->list(real)) {
            collect(real / name, ImagePath() / name, wanted, source.files);
        }
        return source;
    }

private:
    void collect(const ImagePath& real, const ImagePath& path, std::string_view wanted,
                 SourceTree& tree) const {
        throw_if_cancelled();
        if (!wanted.empty() && glob_matches(wanted, path.str())) {
            wanted = {};
        }
        SourceFile file{.path = path, .entry = files_->origin(real).entry()};
        file.entry.opaque = false;
        const bool is_directory = file.entry.is_directory();
        const bool is_excluded = excluded_.ignores(path);
        const bool is_only_a_parent = is_excluded || !wanted.empty();
        if ((is_only_a_parent && !is_directory) ||
            (is_excluded && !excluded_.may_spare_below(path)) ||
            (!wanted.empty() && !may_match_below(wanted, path))) {
            return;
        }
        if (file.entry.type == EntryType::File) {
            (*find_content_)(real, file);
        }
        const std::size_t position = tree.size();
        tree.push_back(file);
        for (const std::string& name : is_directory ? files_->list(real) : Strings()) {
            collect(real / name, path / name, wanted, tree);
        }
        if (is_only_a_parent && tree.size() == position + 1) {
            tree.truncate(position);
        }
    }

    const MergedView* files_;
    IgnoreRules excluded_;
    const ContentFinder* find_content_;
};

}  // namespace

CopySource CopySource::of_file(const std::string& name, std::uint32_t mode,
                               const Content& content) {
    CopySource source{.name = name};
    source.files.push_back({.path = ImagePath() / ImagePath().navigate(name).name(),
                            .entry = {.mode = mode, .size = content.size},
                            .content = content});
    return source;
}

std::vector<CopySource> select_sources(const MergedView& files, const SourceChoice& choice,
                                       const ContentFinder& find_content) {
    const SourceSelector selector(files, choice.exclusions, find_content);
    std::vector<CopySource> sources;
    for (const std::string& pattern : choice.patterns) {
        std::string_view top = pattern;
        std::string wanted;
        if (choice.keeps_parents) {
            const Cut pivot = cut(pattern, "/./");
            top = pivot.found ? pivot.before : "/";
            wanted = as_glob(pivot.found ? pivot.after : pivot.before);
            if (const ImagePath path = ImagePath().navigate(pattern);
                !has_wildcards(pattern) && !path.is_root() && !files.lstat(path)) {
                throw missing_source(path);
            }
        }
        for (const std::string& match : matches_of(top, files)) {
            CopySource source =
                selector.select(ImagePath::parse(match), wanted == "/" ? "" : wanted);
            if (source.is_directory || source.files.size() > 0) {
                sources.push_back(std::move(source));
            }
        }
    }
    return sources;
}

}  // namespace graft
