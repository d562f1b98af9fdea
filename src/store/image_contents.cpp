#include "store/image_contents.hpp"

#include <fmt/core.h>

#include <mutex>
#include <ranges>
#include <unordered_map>

#include "layers/content/spool.hpp"
#include "store/intake.hpp"
#include "store/lazy/lazy_source.hpp"
#include "support/http/retry.hpp"
#include "support/text/text_arena.hpp"

namespace graft {
namespace {

Error index_mismatch(std::string problem) {
    return {ErrorKind::Damaged, std::move(problem),
            "build with --no-share-index after 'graft gc --all'"};
}

/// The wanted files of one layer, keyed by their positions in its tar. `want` must name all of them
/// before any is opened, so that a single pass over the tar spools them all.
class LayerContents final : public ContentOrigin {
public:
    LayerContents(const Layer& layer, const std::optional<TreeFormat>& trees, Workspace& workspace)
        : layer_(layer), workspace_(&workspace) {
        const Store& store = workspace.store();
        if (trees && is_unpacked(layer, *trees, store)) {
            tree_ = store.trees().path_of(layer.diff_id, *trees);
        } else if (const auto source = lazy_source_of(layer, workspace); source && source->sharer) {
            trusted_index_ = source->shared_index.hex();
        }
    }

    void want(std::uint32_t position, const ImagePath& path) {
        if (tree_.empty()) {
            spooled_.try_emplace(position);
        } else {
            paths_.try_emplace(position, names_.keep(path.str()));
        }
    }

    [[nodiscard]] std::string identity(const Content& content) const override {
        return fmt::format("{}{}#{}", layer_.blob.digest.hex(), trusted_index_, content.key);
    }

    [[nodiscard]] SourcePtr open(const Content& content) const override {
        const auto position = static_cast<std::uint32_t>(content.key);
        return tree_.empty()
                   ? open_spooled(position, content.size)
                   : open_in_tree(tree_, ImagePath::parse(paths_.at(position)), content.size)
                         .open();
    }

private:
    [[nodiscard]] SourcePtr open_spooled(std::uint32_t position, std::uint64_t size) const {
        const std::scoped_lock lock(mutex_);
        if (!is_spooled_) {
            with_refetches(workspace_->reporter(), [&] { spool_all(); });
            is_spooled_ = true;
        }
        const Content& content = spooled_.at(position);
        if (!content.origin || content.size != size) {
            throw index_mismatch(
                fmt::format("layer {} does not fit its index", layer_.blob.digest.brief()));
        }
        return content.open();
    }

    void spool_all() const {
        const auto positions = std::views::keys(spooled_);
        Spool spool(workspace_->store().scratch());
        const auto keep = [&](std::uint32_t at, Source& file) { spooled_[at] = spool.add(file); };
        reader_of(layer_, *workspace_)(std::vector(positions.begin(), positions.end()), keep);
    }

    Layer layer_;
    Workspace* workspace_;
    /// Empty unless the files may be read by a shared index.
    std::string trusted_index_;
    mutable std::mutex mutex_;
    mutable bool is_spooled_ = false;
    mutable std::map<std::uint32_t, Content> spooled_;
    /// Empty unless the layer is unpacked.
    fs::path tree_;
    TextArena names_;
    std::unordered_map<std::uint32_t, std::string_view> paths_;
};

}  // namespace

/// A shared index may call anything a file, even a device, or what lies behind a link to the host.
InputFile open_in_tree(const fs::path& tree, const ImagePath& path, std::uint64_t size) {
    std::error_code absent;
    const fs::path file = fs::canonical(tree, absent) / path.relative();
    if (fs::canonical(file, absent) != file || fs::file_size(file, absent) != size || absent) {
        throw index_mismatch(fmt::format("{} is not in its layer as the index has it", path.str()));
    }
    return InputFile(file);
}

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
