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

    /// This view with one more layer on top.
    [[nodiscard]] MergedView with(const LayerFiles& layer) const;

    /// What is in a directory, with that directory as the root for every link and "..".
    [[nodiscard]] MergedView confined_to(const ImagePath& directory) const;

    /// Where a path really is. Parts that do not exist are kept as they are.
    [[nodiscard]] ImagePath resolve(const ImagePath& path) const;
    /// The same, but a link in the last part is not followed.
    [[nodiscard]] ImagePath resolve_parent(const ImagePath& path) const;

    [[nodiscard]] std::optional<Entry> stat(const ImagePath& path) const;
    [[nodiscard]] std::optional<Entry> lstat(const ImagePath& path) const;
    [[nodiscard]] bool exists(const ImagePath& path) const { return stat(path).has_value(); }
    [[nodiscard]] bool is_directory(const ImagePath& path) const;
    /// A directory, and not a link to one.
    [[nodiscard]] bool is_real_directory(const ImagePath& path) const;
    /// Sorted; empty if it is not a directory.
    [[nodiscard]] std::vector<std::string> list(const ImagePath& directory) const;
    /// Nothing if it is not a regular file. An index holds the files that builds usually read;
    /// any other costs a pass over its layer.
    [[nodiscard]] std::optional<std::string> read(const ImagePath& path) const;

    /// Every real directory that has one of these names, in the order of their paths.
    [[nodiscard]] std::vector<ImagePath> find_directories(
        const std::vector<std::string_view>& names) const;

    /// Where something that exists comes from. A link in the last part is not followed.
    [[nodiscard]] LayerNode origin(const ImagePath& path) const {
        return walk(path, LastLink::Keep).stack.at(0);
    }

    /// The nodes that make up one path, top first: one for a file, any number for a directory,
    /// and none if it does not exist.
    using Stack = std::vector<LayerNode>;
    struct Found {
        ImagePath path;
        Stack stack;

        /// For one that exists, other than the root of no layers.
        [[nodiscard]] Entry entry() const { return stack.front().entry(); }
        /// What a directory holds, by name. Links are not followed.
        [[nodiscard]] std::vector<Found> children() const;
    };

    /// The start of a walk over all files, which costs far less than a look-up for each.
    [[nodiscard]] Found root() const { return {.stack = roots_}; }

private:
    enum class LastLink : std::uint8_t { Follow, Keep };

    static Stack look_up(const Stack& directory, std::string_view name);
    [[nodiscard]] Found walk(const ImagePath& path, LastLink last_link) const;

    Stack roots_;
};

/// For `expand_glob`: a relative pattern starts in `directory`. The view must outlive the result.
GlobTree glob_tree_of(const MergedView& view, const ImagePath& directory);

}  // namespace graft
