#include "layers/index/compare_tree.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "layers/files/entry.hpp"
#include "layers/files/image_path.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

bool fits(const Entry& entry, const fs::path& path) {
    struct stat status{};
    if (lstat(path.c_str(), &status) < 0) {
        return false;
    }
    const EntryType type = entry_type_of(status.st_mode);
    const bool has_mode = (status.st_mode & ACCESSPERMS) == (entry.mode & ACCESSPERMS);
    switch (entry.type) {
        case EntryType::File: {
            const bool is_storable_time = entry.mtime >= 0 && entry.mtime <= INT32_MAX;
            return type == entry.type && has_mode && std::cmp_equal(status.st_size, entry.size) &&
                   (!is_storable_time || status.st_mtime == entry.mtime);
        }
        case EntryType::Symlink:
            return type == entry.type && fs::read_symlink(path).native() == entry.link_target;
        case EntryType::Whiteout:
            return type == EntryType::CharacterDevice && status.st_rdev == 0;
        case EntryType::CharacterDevice:
        case EntryType::BlockDevice:  // without root, an empty file stands in
            return type == entry.type || type == EntryType::File;
        default:
            return type == entry.type && has_mode;
    }
}

std::optional<std::string> compare_directory(const LayerFiles& index, NodeId directory,
                                             const fs::path& tree, const ImagePath& path) {
    throw_if_cancelled();
    for (const std::string& name : list_directory(tree / path.relative())) {
        if (!index.child(directory, name)) {
            return fmt::format("{} is not the layer's", (path / name).str());
        }
    }
    for (const std::string& name : index.names(directory)) {
        const NodeId node = index.child(directory, name).value_or(0);
        const Entry entry = index.entry(node);
        if (!fits(entry, tree / (path / name).relative())) {
            return fmt::format("{} is missing or has changed", (path / name).str());
        }
        if (auto found = entry.is_directory() ? compare_directory(index, node, tree, path / name)
                                              : std::nullopt) {
            return found;
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<std::string> first_difference(LayerIndex index, const fs::path& tree) {
    const auto files = std::move(index).into_files();
    return compare_directory(*files, files->root(), tree, {});
}

}  // namespace graft
