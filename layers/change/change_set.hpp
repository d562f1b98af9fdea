#pragma once

#include <functional>
#include <map>
#include <set>

#include "layers/content/content.hpp"
#include "layers/files/layer_tree.hpp"
#include "layers/files/merged_view.hpp"

namespace graft {

/// `content` may be null unless the member has a size.
using MemberVisitor =
    std::function<void(std::string_view name, const Entry& entry, const Content* content)>;
/// Visits the members of a layer's tar, in order: each path once, after all its parents.
using LayerMembers = std::function<void(const MemberVisitor&)>;

/// What one step does to an image's files. Steps say what they want by any path; this class alone
/// deals with symlinked destinations, parents, duplicates, whiteouts and stale bytecode.
class ChangeSet : NonMovable {
public:
    explicit ChangeSet(MergedView lower);

    /// The image's files without the changes.
    [[nodiscard]] const MergedView& lower() const { return lower_; }
    /// The image's files with the changes so far.
    [[nodiscard]] const MergedView& view() const { return view_; }

    /// A directory that exists, or a link to one, stays as it is. Missing parents get the entry's
    /// owner, here and below.
    void add_directory(const ImagePath& path, const Entry& entry);
    /// Replaces a file or link, but never a directory.
    void add_file(const ImagePath& path, std::uint32_t mode, Owner owner, Content content);
    void add_symlink(const ImagePath& path, std::string target, Owner owner);
    /// Adds an entry of any type with all its attributes. An existing directory takes them on.
    void put(const ImagePath& path, Entry entry, Content content);
    /// `file` must have been added by this change set.
    void add_hard_link(const ImagePath& path, const ImagePath& file);
    /// Removes a file, a link or a whole directory, if it is there.
    void remove(const ImagePath& path);

    /// Gives `date` to the files that have no time of their own, and to those with an earlier one
    /// that replace a file. If a replaced file has that very date, all get the next second instead.
    /// Returns the date that was given, if any file got one.
    std::optional<UnixTime> date_files(UnixTime date);

    [[nodiscard]] const LayerFiles& own_files() const { return tree_; }
    [[nodiscard]] bool empty() const { return tree_.children(tree_.root()).empty(); }
    /// The paths that were given two different contents. The later one holds.
    [[nodiscard]] const Strings& collisions() const { return collisions_; }

    /// The result refers to this object.
    [[nodiscard]] LayerMembers members() const;

private:
    void for_each_member(const MemberVisitor& visit) const;
    NodeId stage_directory(const ImagePath& resolved, const Entry& if_new);
    void stage(const ImagePath& path, Entry entry, std::uint32_t content);
    void remove_bytecode_of(const ImagePath& source);
    [[nodiscard]] bool comes_with_bytecode(const ImagePath& source) const;

    MergedView lower_;
    std::deque<Content> contents_;
    /// The positions of the contents that have several names.
    std::set<std::uint32_t> linked_;
    /// The sorted names in each `__pycache__` of the lower layers that has been looked at.
    std::map<ImagePath, Strings> bytecode_;
    LayerTree tree_;
    MergedView view_;
    Strings collisions_;
};

}  // namespace graft
