#include <sys/stat.h>

#include <map>
#include <unordered_set>

#include "layers/change/docker_copy.hpp"
#include "layers/files/accounts.hpp"
#include "support/error.hpp"

namespace graft {
namespace {

/// Maps each inode that has several names to an empty slot for its first name.
std::map<std::uint64_t, std::optional<ImagePath>> shared_inodes(const SourceTree& files) {
    std::unordered_set<std::uint64_t> seen;
    std::map<std::uint64_t, std::optional<ImagePath>> shared;
    for (const SourceFile& file : files) {
        if (file.inode != 0 && !seen.insert(file.inode).second) {
            shared.try_emplace(file.inode);
        }
    }
    return shared;
}

/// Docker unpacks a tar with its destination as the root, so every link is followed in there.
/// Nothing is to be done for a directory whose name is a link to one.
std::optional<ImagePath> place_of_member(const SourceFile& member, const ImagePath& destination,
                                         const MergedView& files) {
    const MergedView inside = files.confined_to(destination);
    const ImagePath path = member.entry.is_directory() ? inside.resolve(member.path)
                                                       : inside.resolve_parent(member.path);
    const bool is_linked = member.entry.is_directory() && inside.is_directory(member.path) &&
                           !inside.is_real_directory(member.path);
    return is_linked ? std::nullopt : std::optional(destination / path.relative());
}

void clear_way_for(const Entry& entry, const ImagePath& path, ChangeSet& changes) {
    if (const auto old = changes.view().lstat(path);
        old && old->is_directory() != entry.is_directory()) {
        changes.remove(path);
    }
}

class Placement {
public:
    Placement(const CopyTarget& target, const CopySource& source, ChangeSet& changes)
        : mode_(source.is_tar ? std::nullopt : target.mode),
          owner_(target.owner.empty() ? std::nullopt
                                      : std::optional(resolve_owner(changes.view(), target.owner))),
          changes_(&changes),
          inodes_(shared_inodes(source.files)) {}

    /// As in BuildKit, each directory that has to be made takes on a mode that was given in octal.
    void make_directory(const ImagePath& path) const {
        Entry entry = Entry::directory(owner_.value_or(Owner()));
        if (const auto number = mode_ ? mode_->number() : std::nullopt;
            number && !path.is_root() && !changes_->view().exists(path)) {
            make_directory(path.parent());
            entry.mode = *number & ACCESSPERMS;
        }
        changes_->add_directory(path, entry);
    }

    void place(const SourceFile& file, const ImagePath& path) {
        make_directory(path.parent());
        if (const auto shared = inodes_.find(file.inode); shared != inodes_.end()) {
            if (const auto first = std::exchange(shared->second, path)) {
                changes_->add_hard_link(path, *first);
                return;
            }
        }
        Entry entry = file.entry;
        entry.owner = owner_.value_or(entry.owner);
        if (mode_ && entry.type != EntryType::Symlink) {
            entry.mode = mode_->applied_to(entry.mode, entry.is_directory());
        }
        changes_->put(path, std::move(entry), file.content);
    }

private:
    std::optional<FileMode> mode_;
    std::optional<Owner> owner_;
    ChangeSet* changes_;
    std::map<std::uint64_t, std::optional<ImagePath>> inodes_;
};

void place_in_view(const std::vector<const CopySource*>& sources, const CopyTarget& target,
                   ChangeSet& changes) {
    const ImagePath destination = changes.view().resolve(target.path);
    const bool is_directory =
        target.is_directory || destination.is_root() || changes.view().is_directory(destination);
    for (const CopySource* source : sources) {
        Placement placement(target, *source, changes);
        if (source->is_directory || is_directory) {
            placement.make_directory(destination);
            for (const SourceFile& file : source->files) {
                if (!source->is_tar) {
                    placement.place(file, destination / file.path.relative());
                } else if (const auto path = place_of_member(file, destination, changes.view())) {
                    clear_way_for(file.entry, *path, changes);
                    placement.place(file, *path);
                }
            }
        } else if (sources.size() == 1) {
            placement.place(source->files[0], destination);
        } else {
            throw Error::bad_input("there are several sources, and {} is no directory",
                                   target.path.str())
                .with_hint("end it with a slash");
        }
    }
}

void lay_over(const ChangeSet& layer, ChangeSet& changes) {
    layer.members()([&](std::string_view name, const Entry& entry, const Content* content) {
        const ImagePath path = ImagePath() / name;
        clear_way_for(entry, path, changes);
        if (entry.type == EntryType::HardLink) {
            changes.add_hard_link(path, ImagePath() / entry.link_target);
        } else {
            changes.put(path, entry, content != nullptr ? *content : Content());
        }
    });
}

}  // namespace

void place_sources(const std::vector<const CopySource*>& sources, const CopyTarget& target,
                   ChangeSet& changes) {
    if (!target.is_linked) {
        place_in_view(sources, target, changes);
        return;
    }
    CopyTarget numeric = target;
    if (!target.owner.empty()) {
        const Owner owner = resolve_owner(changes.view(), target.owner);
        numeric.owner = fmt::format("{}:{}", owner.uid, owner.gid);
    }
    ChangeSet layer{MergedView()};
    place_in_view(sources, numeric, layer);
    lay_over(layer, changes);
}

}  // namespace graft
