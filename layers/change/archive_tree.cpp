#include "layers/change/archive_tree.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <map>

#include "layers/archive/tar_reader.hpp"
#include "layers/archive/zip_directory.hpp"
#include "layers/change/spool.hpp"
#include "layers/codec/decompress.hpp"
#include "layers/codec/limits.hpp"

namespace graft {
namespace {

/// By path, so that a directory comes before its contents and the last of two members wins.
using Members = std::map<ImagePath, SourceFile>;

SourceFile from_zip(const ZipMember& member, const Digest& archive) {
    SourceFile file{.path = ImagePath() / member.name};
    const std::uint32_t permissions = member.unix_mode & 07777U;
    if (member.is_directory()) {
        file.entry = {.type = EntryType::Directory,
                      .mode = permissions != 0 ? permissions : kExecutableMode};
    } else if (S_ISLNK(member.unix_mode)) {
        require_size_within(member.size, kMaxLinkTarget, "a link's target");
        file.entry = Entry::symlink(member.read(), {});
    } else {
        file.entry = {.mode = permissions != 0 ? permissions : kPlainMode};
        file.content = Content::of_zip_member(member, archive);
    }
    return file;
}

Members zip_members(const PinnedFile& archive) {
    Members members;
    for (const ZipMember& member : read_zip_directory(archive.file, archive.name)) {
        SourceFile file =
            in_context(archive.name, [&] { return from_zip(member, archive.digest); });
        members[file.path] = file;
    }
    return members;
}

Members tar_members(SourcePtr archive, const fs::path& scratch) {
    Members members;
    Spool spool(scratch);
    const SourcePtr stream = decompress(std::move(archive));
    TarReader tar(*stream);
    while (const auto member = tar.next()) {
        const Entry& entry = member->entry;
        SourceFile file{.path = ImagePath() / member->name, .entry = entry};
        if (entry.type == EntryType::File) {
            file.content = spool.add(tar);
        } else if (entry.type == EntryType::HardLink) {
            const auto target = members.find(ImagePath() / entry.link_target);
            if (target == members.end() || target->second.entry.is_directory()) {
                throw Error(ErrorKind::Damaged,
                            fmt::format("{} is a hard link to no file", member->name));
            }
            file.entry = target->second.entry;
            file.content = target->second.content;
            if (target->second.inode.empty()) {
                target->second.inode = file.path.str();
            }
            file.inode = target->second.inode;
        }
        members[file.path] = file;
    }
    if (!tar.had_end_marker()) {
        throw Error(ErrorKind::Damaged, "it is not a valid tar archive: it is cut short");
    }
    drain(*stream);  // the CRC comes last
    return members;
}

Members read_members(const PinnedFile& archive, const fs::path& scratch) {
    if (looks_like_zip(archive.file)) {
        return zip_members(archive);
    }
    try {
        return in_context(archive.name, [&] { return tar_members(archive.file.open(), scratch); });
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::Damaged) {
            throw Error(ErrorKind::BadInput, error.what(),
                        "'unpack' takes a zip or tar archive; download or build it again");
        }
        throw;
    }
}

void require_placeable(const SourceFile& file, const Members& members) {
    const EntryType type = file.entry.type;
    if (type != EntryType::File && type != EntryType::Directory && type != EntryType::Symlink) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("{} is not a file, directory or link", file.path.relative()),
                    "leave it out with 'exclude'");
    }
    for (ImagePath parent = file.path.parent(); !parent.is_root(); parent = parent.parent()) {
        const auto found = members.find(parent);
        if (found != members.end() && found->second.entry.type == EntryType::Symlink) {
            throw Error(ErrorKind::BadInput,
                        fmt::format("the path '{}' leaves its destination through the link '{}'",
                                    file.path.relative(), parent.relative()),
                        "correct the archive");
        }
    }
}

}  // namespace

SourceTree read_archive(const PinnedFile& archive, const Exclusions& exclusions,
                        const fs::path& scratch) {
    const Members members = read_members(archive, scratch);
    SourceTree tree;
    for (const auto& member : members) {
        if (!member.first.is_root() && !exclusions.excludes(member.first)) {
            in_context(archive.name, [&] { require_placeable(member.second, members); });
            tree.push_back(member.second);
        }
    }
    return tree;
}

std::optional<SourceTree> read_if_tar(const Content& file, const fs::path& scratch) {
    bool is_tar = false;
    best_effort([&] { is_tar = TarReader(*decompress(file.open())).next().has_value(); },
                [](const Error& /*then it is none*/) {});
    if (!is_tar) {
        return std::nullopt;
    }
    SourceTree tree;
    for (auto& [path, member] : tar_members(file.open(), scratch)) {
        if (!path.is_root()) {
            tree.push_back(std::move(member));
        }
    }
    return tree;
}

}  // namespace graft
