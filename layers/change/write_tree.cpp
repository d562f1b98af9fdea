#include "layers/change/write_tree.hpp"

#include <fcntl.h>

#include <array>
#include <ranges>

#include "support/error.hpp"
#include "support/os/atomic_file.hpp"

namespace graft {
namespace {

void finish_file(const fs::path& path, const Entry& entry, FileTimes times) {
    checked(chmod(path.c_str(), entry.mode & (ACCESSPERMS | S_ISVTX)), "set the mode of",
            path.native());
    if (times == FileTimes::Kept) {
        const std::array<timespec, 2> moments{{{.tv_sec = entry.mtime}, {.tv_sec = entry.mtime}}};
        checked(utimensat(AT_FDCWD, path.c_str(), moments.data(), 0), "set the time of",
                path.native());
    }
}

}  // namespace

void write_tree(const SourceTree& tree, const fs::path& directory, FileTimes times) {
    make_directories(directory);
    std::vector<std::size_t> made;
    for (std::size_t i = 0; i < tree.size(); ++i) {
        const SourceFile file = tree[i];
        const fs::path path = directory / file.path.relative();
        const bool has_directory = fs::is_directory(fs::symlink_status(path));
        if (has_directory && !file.entry.is_directory()) {
            throw Error::bad_input("{} is a directory, which a file cannot replace", path.native());
        }
        if (file.entry.type == EntryType::File) {
            const TempPath staged(path.parent_path());
            FileSink sink(staged.path(), S_IRUSR | S_IWUSR);
            copy_stream(*file.content.open(), sink);
            finish_file(staged.path(), file.entry, times);
            staged.rename_to(path);
        } else if (file.entry.type == EntryType::Symlink) {
            remove_tree(path);
            fs::create_symlink(file.entry.link_target, path);
        } else if (file.entry.is_directory() && !has_directory) {
            remove_tree(path);
            make_directories(path);
            made.push_back(i);
        }
    }
    for (const std::size_t i : std::views::reverse(made)) {
        finish_file(directory / tree[i].path.relative(), tree[i].entry, times);
    }
}

}  // namespace graft
