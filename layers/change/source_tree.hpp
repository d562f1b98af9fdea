#pragma once

#include <string>
#include <vector>

#include "layers/change/change_set.hpp"
#include "layers/files/entry_pool.hpp"
#include "support/digest.hpp"
#include "support/position_iterator.hpp"

namespace graft {

/// A file, directory or symbolic link on its way into an image.
struct SourceFile {
    /// The path is rooted at the tree, not at the image.
    ImagePath path;
    /// `merge_tree` uses only the type, mode and link target.
    Entry entry;
    Content content;
    /// Files with the same inode, other than zero, are hard links to each other.
    std::uint64_t inode = 0;
};

/// The files that `copy`, `unpack` and `git` bring, each directory before its contents. The list is
/// packed, so that a `SourceFile` takes about 70 bytes and its name.
class SourceTree {
public:
    void push_back(const SourceFile& file);
    void append(SourceTree more);
    /// Keeps the first `size` files.
    void truncate(std::size_t size) { items_.resize(size); }
    void remove_if(const std::function<bool(const SourceFile&)>& is_unwanted);
    void set_content(std::size_t position, Content content) {
        items_[position].content = std::move(content);
    }

    [[nodiscard]] std::size_t size() const { return items_.size(); }
    SourceFile operator[](std::size_t position) const;
    [[nodiscard]] PositionIterator<SourceTree> begin() const {
        return {.sequence = this, .position = 0};
    }
    [[nodiscard]] PositionIterator<SourceTree> end() const {
        return {.sequence = this, .position = size()};
    }

private:
    struct Item {
        Content content;
        PackedEntry entry;
        std::uint64_t inode = 0;
        /// Positions in `directories_` and `names_`.
        std::uint32_t directory = 0;
        std::uint32_t name = 0;
    };

    std::deque<Item> items_;
    EntryPool entries_;
    std::vector<ImagePath> directories_;
    /// Each name ends in a NUL.
    std::string names_;
};

/// Globs from the tree's root. What is below a matching directory matches too.
class PathPatterns {
public:
    PathPatterns() = default;
    explicit PathPatterns(Strings patterns) : patterns_(std::move(patterns)) {}

    [[nodiscard]] bool matches(const ImagePath& path) const;

private:
    Strings patterns_;
};

/// The digest covers names, modes, link targets and contents.
Digest digest_of(const SourceTree& tree);

/// Merges a tree into a directory. Directories that exist keep their owner and mode.
void merge_tree(const SourceTree& tree, const ImagePath& destination, Owner owner,
                ChangeSet& changes);

}  // namespace graft
