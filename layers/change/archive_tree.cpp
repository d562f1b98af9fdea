#include "layers/change/archive_tree.hpp"

#include <sys/stat.h>

#include <memory_resource>

#include "layers/archive/tar_reader.hpp"
#include "layers/archive/zip_directory.hpp"
#include "layers/codec/damage.hpp"
#include "layers/codec/decompress.hpp"
#include "layers/codec/limits.hpp"
#include "layers/content/spool.hpp"
#include "layers/content/zip_contents.hpp"

namespace graft {
namespace {

/// An archive's members in its own order, and the last one for each path.
struct Members {
    SourceTree all;
    /// The arena goes back to the system whole. Freed one by one, the paths would leave holes.
    std::unique_ptr<std::pmr::monotonic_buffer_resource> arena =
        std::make_unique<std::pmr::monotonic_buffer_resource>();
    std::pmr::map<std::pmr::string, std::size_t, std::less<>> positions{arena.get()};

    void add(const SourceFile& file) {
        positions[std::pmr::string(file.path.str())] = all.size();
        all.push_back(file);
    }

    [[nodiscard]] std::optional<SourceFile> find(const ImagePath& path) const {
        const auto found = positions.find(std::string_view(path.str()));
        return found == positions.end() ? std::nullopt : std::optional(all[found->second]);
    }

    /// Sorts by path, so that a directory comes before its contents. The root is left out.
    [[nodiscard]] SourceTree sorted() const {
        SourceTree tree;
        for (const auto& [path, position] : positions) {
            if (path != "/") {
                tree.push_back(all[position]);
            }
        }
        return tree;
    }
};

SourceFile from_zip(const ZipMember& member, const Content& content) {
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
        file.content = content;
    }
    return file;
}

using PathReader = ImagePath (*)(const std::string& name);

Members tar_members(SourcePtr archive, PathReader path_of, const fs::path& scratch) {
    Members members;
    Spool spool(scratch);
    const SourcePtr stream = decompress(std::move(archive));
    TarReader tar(*stream);
    while (const auto member = tar.next()) {
        const Entry& entry = member->entry;
        SourceFile file{.entry = entry, .inode = members.all.size() + 1};
        if (entry.type == EntryType::File) {
            file.content = spool.add(tar);
        } else if (entry.type == EntryType::HardLink) {
            const auto target = members.find(path_of(entry.link_target));
            if (!target || target->entry.is_directory()) {
                throw Error::damaged("{} is a hard link to no file", member->name);
            }
            file = *target;
        }
        file.path = path_of(member->name);
        members.add(file);
    }
    if (!tar.had_end_marker()) {
        throw Error::damaged("it is not a valid tar archive: it is cut short");
    }
    drain(*stream);  // the CRC comes last
    return members;
}

Members read_members(const PinnedFile& archive, const fs::path& scratch) {
    if (looks_like_zip(archive.file)) {
        Members members;
        std::make_shared<ZipContents>(archive)->for_each(
            [&](const ZipMember& member, const Content& content) {
                members.add(in_context(archive.name, [&] { return from_zip(member, content); }));
            });
        return members;
    }
    const auto read = [&] {
        const auto relative = [](const std::string& name) { return ImagePath() / name; };
        return in_context(archive.name,
                          [&] { return tar_members(archive.file.open(), relative, scratch); });
    };
    return rewording_damage(read, [](const Error& error) {
        return Error(ErrorKind::BadInput, error.what(),
                     "'unpack' takes a zip or tar archive; download or build it again");
    });
}

void require_placeable(const SourceFile& file, const Members& members) {
    const EntryType type = file.entry.type;
    if (type != EntryType::File && type != EntryType::Directory && type != EntryType::Symlink) {
        throw Error::bad_input("{} is not a file, directory or link", file.path.relative())
            .with_hint("leave it out with 'exclude'");
    }
    for (ImagePath parent = file.path.parent(); !parent.is_root(); parent = parent.parent()) {
        if (const auto found = members.find(parent);
            found && found->entry.type == EntryType::Symlink) {
            throw Error::bad_input("the path '{}' leaves its destination through the link '{}'",
                                   file.path.relative(), parent.relative())
                .with_hint("correct the archive");
        }
    }
}

}  // namespace

SourceTree read_archive(const PinnedFile& archive, const PathPatterns& exclusions,
                        const fs::path& scratch) {
    const Members members = read_members(archive, scratch);
    SourceTree tree = members.sorted();
    tree.remove_if([&](const SourceFile& file) { return exclusions.matches(file.path); });
    for (const SourceFile& file : tree) {
        in_context(archive.name, [&] { require_placeable(file, members); });
    }
    return tree;
}

std::optional<SourceTree> read_if_tar(const Content& file, const fs::path& scratch) {
    try {
        if (!TarReader(*decompress(file.open())).next()) {
            return std::nullopt;
        }
    } catch (const Error&) {
        return std::nullopt;
    }
    // Docker reads an absolute name as one in the destination.
    const auto rooted = [](const std::string& name) { return ImagePath::parse("/" + name); };
    return tar_members(file.open(), rooted, scratch).sorted();
}

}  // namespace graft
