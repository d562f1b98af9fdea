#include "layers/change/source_tree.hpp"

#include <algorithm>

#include "layers/archive/tar_header.hpp"
#include "support/text/glob.hpp"

namespace graft {

void SourceTree::push_back(const SourceFile& file) {
    if (ImagePath parent = file.path.parent();
        directories_.empty() || directories_.back() != parent) {
        directories_.push_back(std::move(parent));
    }
    items_.push_back({.content = file.content,
                      .entry = entries_.pack(file.entry),
                      .inode = file.inode,
                      .directory = static_cast<std::uint32_t>(directories_.size() - 1),
                      .name = static_cast<std::uint32_t>(names_.size())});
    names_.append(file.path.name()) += '\0';
}

void SourceTree::append(SourceTree more) {
    if (items_.empty()) {
        *this = std::move(more);
        return;
    }
    for (const SourceFile& file : more) {
        push_back(file);
    }
}

void SourceTree::remove_if(const std::function<bool(const SourceFile&)>& is_unwanted) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < size(); ++i) {
        if (!is_unwanted((*this)[i])) {
            items_[kept++] = items_[i];
        }
    }
    truncate(kept);
}

SourceFile SourceTree::operator[](std::size_t position) const {
    const Item& item = items_[position];
    return {.path = directories_[item.directory].navigate(&names_[item.name]),
            .entry = entries_.unpack(item.entry),
            .content = item.content,
            .inode = item.inode};
}

bool PathPatterns::matches(const ImagePath& path) const {
    if (patterns_.empty() || path.is_root()) {
        return false;
    }
    const auto fits = [&](const std::string& glob) { return glob_matches(glob, path.str()); };
    return std::ranges::any_of(patterns_, fits) || matches(path.parent());
}

Digest digest_of(const SourceTree& tree) {
    Sha256 hash;
    for (const SourceFile& file : tree) {
        hash.write(tar_header(file.path.relative(), file.entry));
        hash.write(file.content.identity());
    }
    return hash.finish();
}

void merge_tree(const SourceTree& tree, const ImagePath& destination, Owner owner,
                ChangeSet& changes) {
    changes.add_directory(destination, Entry::directory(owner));
    for (const SourceFile& file : tree) {
        const ImagePath path = destination / file.path.relative();
        if (file.entry.is_directory()) {
            changes.add_directory(
                path, {.type = EntryType::Directory, .mode = file.entry.mode, .owner = owner});
        } else if (file.entry.type == EntryType::File) {
            changes.add_file(path, file.entry.mode, owner, file.content);
        }
    }
    // Links come last, so that none of them can redirect another of the tree's files.
    for (const SourceFile& file : tree) {
        if (file.entry.type == EntryType::Symlink) {
            changes.add_symlink(destination / file.path.relative(), file.entry.link_target, owner);
        }
    }
}

}  // namespace graft
