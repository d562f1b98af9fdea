#include "store/image_contents.hpp"

#include <fmt/core.h>

#include <mutex>

#include "layers/archive/tar_reader.hpp"
#include "layers/change/spool.hpp"
#include "store/intake.hpp"
#include "support/http/retry.hpp"

namespace graft {
namespace {

/// Some members of one layer's tar, by position. All are named before any is opened.
class Extract : Pinned {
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
        if (!content.open || content.size != size) {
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

}  // namespace

ContentFinder contents_of_image(const ImageFiles& files, const std::optional<TreeFormat>& trees,
                                Workspace& workspace) {
    return [&files, trees, &workspace, extracts = std::map<Digest, std::shared_ptr<Extract>>()](
               const ImagePath& path, SourceFile& file) mutable {
        const auto [origin, node] = files.view().origin(path);
        const Layer& layer = files.layer_of(*origin);
        const std::uint32_t position = origin->content_of(node);
        const std::uint64_t size = file.entry.size;
        file.inode = fmt::format("{}#{}", layer.blob.digest.hex(), position);
        file.content = {.size = size, .identity = file.inode};
        const Store& store = workspace.store();
        if (trees && store.trees().has(layer.diff_id, *trees) &&
            store.layers().is_proven({.blob = layer.blob.digest, .diff_id = layer.diff_id})) {
            file.content.open = [tree = store.trees().path_of(layer.diff_id, *trees), path, size] {
                return open_unpacked(tree, path, size);
            };
            return;
        }
        std::shared_ptr<Extract>& extract = extracts[layer.blob.digest];
        if (!extract) {
            extract = std::make_shared<Extract>(layer, workspace);
        }
        extract->want(position);
        file.content.open = [extract, position, size] { return extract->open(position, size); };
    };
}

}  // namespace graft
