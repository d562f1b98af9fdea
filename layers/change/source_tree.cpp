#include "layers/change/source_tree.hpp"

#include <algorithm>

#include "layers/archive/tar_header.hpp"
#include "support/glob.hpp"

namespace graft {

bool Exclusions::excludes(const ImagePath& path) const {
    if (patterns_.empty() || path.is_root()) {
        return false;
    }
    const auto matches = [&](const std::string& glob) { return glob_matches(glob, path.str()); };
    return std::ranges::any_of(patterns_, matches) || excludes(path.parent());
}

Digest digest_of(const SourceTree& tree) {
    Sha256 hash;
    for (const SourceFile& file : tree) {
        hash.write(tar_header(file.path.relative(), file.entry));
        hash.write(file.content.identity);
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
