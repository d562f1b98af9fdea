#include "layers/change/docker_copy.hpp"

#include <map>
#include <unordered_set>

#include "layers/files/accounts.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

void collect(const MergedView& files, const ImagePath& real, const ImagePath& path,
             const ContentFinder& find_content, SourceTree& tree) {
    throw_if_cancelled();
    SourceFile file{.path = path, .entry = files.origin(real).entry()};
    file.entry.opaque = false;
    if (file.entry.type == EntryType::File) {
        find_content(real, file);
    }
    const bool is_directory = file.entry.is_directory();
    tree.push_back(file);
    for (const std::string& name : is_directory ? files.list(real) : Strings()) {
        collect(files, real / name, path / name, find_content, tree);
    }
}

Strings matches_of(const std::string& pattern, const MergedView& files) {
    std::string path = ImagePath().navigate(pattern).str();
    if (!has_wildcards(path)) {
        return {path};
    }
    while (contains(path, "**")) {  // Docker has no such wildcard here
        path = replace_all(path, "**", "*");
    }
    return expand_glob(replace_all(path, "[!", "[\\!"), glob_tree_of(files, {}));  // only ^ negates
}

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

class Placement {
public:
    Placement(const CopyTarget& target, const CopySource& source, ChangeSet& changes)
        : mode_(source.is_tar ? std::nullopt : target.mode),
          owner_(target.owner.empty() ? std::nullopt
                                      : std::optional(resolve_owner(changes.view(), target.owner))),
          changes_(&changes),
          inodes_(shared_inodes(source.files)) {}

    void make_directory(const ImagePath& path) const {
        changes_->add_directory(path, Entry::directory(owner_.value_or(Owner())));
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
        entry.mode = entry.type == EntryType::Symlink ? entry.mode : mode_.value_or(entry.mode);
        changes_->put(path, std::move(entry), file.content);
    }

private:
    std::optional<std::uint32_t> mode_;
    std::optional<Owner> owner_;
    ChangeSet* changes_;
    std::map<std::uint64_t, std::optional<ImagePath>> inodes_;
};

}  // namespace

std::vector<CopySource> select_sources(const MergedView& files, const Strings& patterns,
                                       const ContentFinder& find_content) {
    std::vector<CopySource> sources;
    for (const std::string& pattern : patterns) {
        for (const std::string& match : matches_of(pattern, files)) {
            const ImagePath named = ImagePath::parse(match);
            const ImagePath real = files.resolve(named);
            if (!real.is_root() && !files.exists(real)) {
                throw Error::not_found("there is no {}", named.relative())
                    .with_hint("check the path, any link on it, and .dockerignore");
            }
            CopySource& source = sources.emplace_back(
                CopySource{.name = std::string(real.name()),
                           .is_directory = real.is_root() || files.is_directory(real)});
            if (!source.is_directory) {
                collect(files, real, ImagePath() / named.name(), find_content, source.files);
            }
            for (const std::string& name : files.list(real)) {
                collect(files, real / name, ImagePath() / name, find_content, source.files);
            }
        }
    }
    return sources;
}

void place_sources(const std::vector<const CopySource*>& sources, const CopyTarget& target,
                   ChangeSet& changes) {
    const ImagePath destination = changes.view().resolve(target.path);
    const bool is_directory =
        target.is_directory || destination.is_root() || changes.view().is_directory(destination);
    for (const CopySource* source : sources) {
        Placement placement(target, *source, changes);
        if (source->is_directory || is_directory) {
            placement.make_directory(destination);
            for (const SourceFile& file : source->files) {
                if (const auto path = source->is_tar
                                          ? place_of_member(file, destination, changes.view())
                                          : destination / file.path.relative()) {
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

}  // namespace graft
