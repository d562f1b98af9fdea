#pragma once

#include <string>
#include <vector>

#include "layers/change/change_set.hpp"

namespace graft {

/// A file, directory or symbolic link on its way into an image.
struct SourceFile {
    /// Rooted at the tree, not at the image.
    ImagePath path;
    /// For `merge_tree`, only the type, mode and link target count.
    Entry entry;
    Content content;
    /// If it is not empty, files that agree in it are hard links to each other.
    std::string inode;
};

/// What `copy`, `unpack` and `git` bring, each directory before what is in it.
using SourceTree = std::vector<SourceFile>;

/// Globs from the tree's root. What is below an excluded directory is excluded too.
class Exclusions {
public:
    Exclusions() = default;
    explicit Exclusions(std::vector<std::string> patterns) : patterns_(std::move(patterns)) {}

    [[nodiscard]] bool excludes(const ImagePath& path) const;

private:
    std::vector<std::string> patterns_;
};

/// Covers names, modes, link targets and contents.
Digest digest_of(const SourceTree& tree);

/// Merges a tree into a directory. Directories that exist keep their owner and mode.
void merge_tree(const SourceTree& tree, const ImagePath& destination, Owner owner,
                ChangeSet& changes);

}  // namespace graft
