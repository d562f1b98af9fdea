#pragma once

#include <optional>
#include <string>
#include <vector>

#include "layers/files/image_path.hpp"
#include "layers/files/layer_files.hpp"
#include "support/text/glob.hpp"

namespace graft {

/// The file system that a stack of layers makes, looked up as overlayfs does it, with nothing
/// unpacked. Links are followed inside the image. The layers must outlive the view.
class MergedView {
public:
    struct LayerNode {
        const LayerFiles* layer;
        NodeId id;

        [[nodiscard]] Entry entry() const { return layer->entry(id); }
    };

    /// Returns this view with one more layer on top.
    [[nodiscard]] MergedView with(const LayerFiles& layer) const;

    /// Returns a view with `directory` as its root, which no link or ".." can leave.
    [[nodiscard]] MergedView confined_to(const ImagePath& directory) const;

    /// Follows every link in the path. Parts that do not exist are kept as they are.
    [[nodiscard]] ImagePath resolve(const ImagePath& path) const;
    /// Like `resolve`, but a link in the last part is not followed.
    [[nodiscard]] ImagePath resolve_parent(const ImagePath& path) const;

    [[nodiscard]] std::optional<Entry> stat(const ImagePath& path) const;
    [[nodiscard]] std::optional<Entry> lstat(const ImagePath& path) const;
    [[nodiscard]] bool exists(const ImagePath& path) const { return stat(path).has_value(); }
    [[nodiscard]] bool is_directory(const ImagePath& path) const;
    /// Unlike `is_directory`, this is false for a link to a directory.
    [[nodiscard]] bool is_real_directory(const ImagePath& path) const;
    /// Returns the sorted names, or none if the path is not a directory.
    [[nodiscard]] Strings list(const ImagePath& directory) const;
    /// Returns nothing unless the path is a regular file. An index holds the files that builds
    /// usually read; any other costs a pass over its layer.
    [[nodiscard]] std::optional<std::string> read(const ImagePath& path) const;

    /// Every real directory that has one of these names, in the order of their paths.
    [[nodiscard]] std::vector<ImagePath> find_directories(
        const std::vector<std::string_view>& names) const;

    /// Finds the layer that an existing path comes from. A link in the last part is not followed.
    [[nodiscard]] LayerNode origin(const ImagePath& path) const {
        return walk(path, LastLink::Keep).stack.at(0);
    }

    /// The nodes that make up one path, top first: one for a file, any number for a directory,
    /// and none if it does not exist.
    using Stack = std::vector<LayerNode>;
    struct Found {
        ImagePath path;
        Stack stack;

        /// The path must exist, and the view must have a layer.
        [[nodiscard]] Entry entry() const { return stack.front().entry(); }
        /// Lists a directory by name. Links are not followed.
        [[nodiscard]] std::vector<Found> children() const;
    };

    /// The start of a walk over all files, which costs far less than a look-up for each.
    [[nodiscard]] Found root() const { return {.stack = roots_}; }

private:
    enum class LastLink : std::uint8_t { Follow, Keep };

    static Strings names_in(const Stack& directory);
    static Stack look_up(const Stack& directory, std::string_view name);
    [[nodiscard]] Found walk(const ImagePath& path, LastLink last_link) const;

    Stack roots_;
};

/// Adapts a view, which must outlive the result, for globs that start in `directory`.
GlobTree glob_tree_of(const MergedView& view, const ImagePath& directory);

}  // namespace graft
