#include "store/image_contents.hpp"

#include <fmt/core.h>

#include <mutex>
#include <unordered_map>

#include "layers/archive/tar_reader.hpp"
#include "layers/content/spool.hpp"
#include "store/intake.hpp"
#include "support/http/retry.hpp"
#include "support/text/text_arena.hpp"

namespace graft {
namespace {

/// Some members of one layer's tar, by position. All are named before any is opened.
class Extract : NonMovable {
public:
    Extract(Layer layer, Workspace& workspace) : layer_(std::move(layer)), workspace_(&workspace) {}

    void want(std::uint32_t position) { members_.try_emplace(position); }

    SourcePtr open(std::uint32_t position, std::uint64_t size) {
        const std::scoped_lock lock(mutex_);
        if (!is_read_) {
            with_refetches(workspace_->reporter(), [&] { read(); });
            is_read_ = true;
        }
        const Content& content = members_.at(position);
        if (!content.origin || content.size != size) {
            throw Error(ErrorKind::Damaged,
                        fmt::format("layer {} does not fit its index", layer_.blob.digest.brief()),
                        "build with --no-share-index after 'graft gc --all'");
        }
        return content.open();
    }

private:
    void read() {
        Spool spool(workspace_->store().scratch());
        const SourcePtr stream = open_tar(layer_, *workspace_);
        TarReader tar(*stream);
        for (std::uint32_t position = 0; tar.next(); ++position) {
            if (members_.contains(position)) {
                members_[position] = spool.add(tar);
            }
        }
        drain(*stream);  // only then is its digest checked
    }

    Layer layer_;
    Workspace* workspace_;
    std::mutex mutex_;
    bool is_read_ = false;
    std::map<std::uint32_t, Content> members_;
};

/// A shared index may call anything a file, even a device, or what lies behind a link to the host.
SourcePtr open_unpacked(const fs::path& tree, const ImagePath& path, std::uint64_t size) {
    std::error_code absent;
    const fs::path file = fs::canonical(tree, absent) / path.relative();
    if (fs::canonical(file, absent) != file || fs::file_size(file, absent) != size || absent) {
        throw Error(ErrorKind::Damaged,
                    fmt::format("{} is not in its layer as the index has it", path.str()),
                    "build with --no-share-index after 'graft gc --all'");
    }
    return InputFile(file).open();
}

/// Some files of one layer. A content's key is the position of its member in the tar.
class LayerContents final : public ContentOrigin {
public:
    LayerContents(const Layer& layer, const std::optional<TreeFormat>& trees, Workspace& workspace)
        : blob_(layer.blob.digest), extract_(layer, workspace) {
        const Store& store = workspace.store();
        if (trees && has_sound_tree(layer.diff_id, *trees, store) &&
            store.layers().is_proven({.blob = layer.blob.digest, .diff_id = layer.diff_id})) {
            tree_ = store.trees().path_of(layer.diff_id, *trees);
        }
    }

    void want(std::uint32_t position, const ImagePath& path) {
        if (tree_.empty()) {
            extract_.want(position);
        } else {
            paths_.try_emplace(position, names_.keep(path.str()));
        }
    }

    [[nodiscard]] std::string identity(const Content& content) const override {
        return fmt::format("{}#{}", blob_.hex(), content.key);
    }

    [[nodiscard]] SourcePtr open(const Content& content) const override {
        const auto position = static_cast<std::uint32_t>(content.key);
        return tree_.empty()
                   ? extract_.open(position, content.size)
                   : open_unpacked(tree_, ImagePath::parse(paths_.at(position)), content.size);
    }

private:
    Digest blob_;
    mutable Extract extract_;
    /// Empty unless the layer is unpacked.
    fs::path tree_;
    TextArena names_;
    std::unordered_map<std::uint32_t, std::string_view> paths_;
};

}  // namespace

ContentFinder contents_of_image(const ImageFiles& files, const std::optional<TreeFormat>& trees,
                                Workspace& workspace) {
    struct Known {
        std::uint64_t number = 0;
        std::shared_ptr<LayerContents> contents;
    };
    return [&files, trees, &workspace, layers = std::map<Digest, Known>()](
               const ImagePath& path, SourceFile& file) mutable {
        const auto [origin, node] = files.view().origin(path);
        const Layer& layer = files.layer_of(*origin);
        Known& known = layers[layer.blob.digest];
        if (!known.contents) {
            known = {.number = layers.size(),
                     .contents = std::make_shared<LayerContents>(layer, trees, workspace)};
        }
        const std::uint32_t position = origin->content_of(node);
        known.contents->want(position, path);
        file.inode = known.number << 32U | position;
        file.content = {.size = file.entry.size, .origin = known.contents, .key = position};
    };
}

}  // namespace graft
