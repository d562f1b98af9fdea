#include "store/file_ranges.hpp"

#include <deque>

#include "store/image_contents.hpp"
#include "store/intake.hpp"
#include "store/lazy/lazy_layer.hpp"
#include "support/http/retry.hpp"

namespace graft {
namespace {

std::uint32_t position_in_tar(const MergedView::Found& file) {
    return file.stack.front().layer->content_of(file.stack.front().id);
}

}  // namespace

/// A tar by its spans. The last few stay inflated, since small reads come in runs.
class FileRanges::RecentSpans {
public:
    RecentSpans(const LazySource& source, Workspace& workspace)
        : layer_(source, workspace, nullptr) {}

    std::string read(std::uint32_t position, Extent part) {
        const SeekIndex& index = layer_.index();
        const Extent member =
            position < index.members.size() ? index.members[position].extent : Extent();
        std::string bytes;
        while (bytes.size() < part.size && part.end() <= member.size) {
            const std::uint64_t offset = member.offset + part.offset + bytes.size();
            const std::size_t span = index.span_at(offset);
            bytes.append(*inflated(span), offset - index.in_tar(span).offset,
                         part.size - bytes.size());
        }
        return bytes;
    }

private:
    using Text = std::shared_ptr<const std::string>;

    Text inflated(std::size_t span) {
        constexpr std::size_t kMostKept = 2 * kPrefetchConnections;
        std::unique_lock lock(mutex_);
        if (const auto found =
                std::ranges::find(recent_, span, &std::pair<std::size_t, Text>::first);
            found != recent_.end()) {
            std::rotate(recent_.begin(), found, found + 1);
            return recent_.front().second;
        }
        lock.unlock();
        Text text = std::make_shared<const std::string>(layer_.read(span));
        lock.lock();
        recent_.emplace_front(span, text);
        recent_.resize(std::min(recent_.size(), kMostKept));
        return text;
    }

    LazyLayer layer_;
    std::mutex mutex_;
    std::deque<std::pair<std::size_t, Text>> recent_;
};

class FileRanges::OfLayer : NonMovable {
public:
    OfLayer(Layer layer, const FileRanges& owner) : layer_(std::move(layer)), owner_(&owner) {}

    [[nodiscard]] const RepositoryPtr& sharer() const { return sharer_; }
    void expect(std::uint32_t position) { expected_.insert(position); }

    std::string read(const MergedView::Found& file, Extent part) {
        std::unique_lock lock(mutex_);
        choose_source();
        if (tree_.empty() && !spans_) {
            const auto [copy, offset] = copy_of(position_in_tar(file));
            return copy.read_at(offset + part.offset, part.size);
        }
        lock.unlock();
        return spans_ ? spans_->read(position_in_tar(file), part)
                      : open_in_tree(tree_, file.path, file.entry().size)
                            .read_at(part.offset, part.size);
    }

private:
    /// A file of the host, and where in it a member starts.
    using Copy = std::pair<InputFile, std::uint64_t>;

    void choose_source() {
        Workspace& workspace = *owner_->workspace_;
        if (std::exchange(is_chosen_, true)) {
            return;
        }
        if (const auto& trees = owner_->trees_;
            trees && is_unpacked(layer_, *trees, workspace.store())) {
            tree_ = workspace.store().trees().path_of(layer_.diff_id, *trees);
        } else if (const auto source = lazy_source_of(layer_, workspace)) {
            spans_.emplace(*source, workspace);
            sharer_ = source->sharer;
        }
    }

    Copy copy_of(std::uint32_t position) {
        if (!copies_.contains(position)) {
            expected_.insert(position);
            with_refetches(owner_->workspace_->reporter(), [&] { copy_expected(); });
        }
        if (!copies_.contains(position)) {
            throw Error::damaged("layer {} does not fit its index", layer_.blob.digest.brief());
        }
        return copies_.at(position);
    }

    /// The copies have no name, so they vanish with this object.
    void copy_expected() {
        const TempPath name(owner_->workspace_->store().scratch());
        FileSink sink(name.path());
        std::map<std::uint32_t, std::uint64_t> offsets;
        std::uint64_t size = 0;
        reader_of(layer_, *owner_->workspace_)(std::vector(expected_.begin(), expected_.end()),
                                               [&](std::uint32_t position, Source& content) {
                                                   offsets[position] = size;
                                                   size += copy_stream(content, sink);
                                               });
        const InputFile file(name.path());
        for (const auto& [position, offset] : offsets) {
            copies_.try_emplace(position, file, offset);
        }
        expected_.clear();
    }

    Layer layer_;
    const FileRanges* owner_;
    std::mutex mutex_;
    bool is_chosen_ = false;
    fs::path tree_;
    std::optional<RecentSpans> spans_;
    RepositoryPtr sharer_;
    std::set<std::uint32_t> expected_;
    std::map<std::uint32_t, Copy> copies_;
};

FileRanges::FileRanges(const ImageFiles& files, std::optional<TreeFormat> trees,
                       Workspace& workspace)
    : files_(&files), trees_(std::move(trees)), workspace_(&workspace) {}

FileRanges::~FileRanges() = default;

FileRanges::OfLayer& FileRanges::layer_with(const MergedView::Found& file) {
    const std::scoped_lock lock(mutex_);
    const LayerFiles* origin = file.stack.front().layer;
    auto& layer = layers_[origin];
    if (!layer) {
        layer = std::make_unique<OfLayer>(files_->layer_of(*origin), *this);
    }
    return *layer;
}

Strings FileRanges::sharers() const {
    std::set<std::string> names;
    for (const auto& [origin, layer] : layers_) {
        if (layer->sharer()) {
            names.insert(layer->sharer()->name());
        }
    }
    return {names.begin(), names.end()};
}

void FileRanges::expect(const MergedView::Found& file) {
    layer_with(file).expect(position_in_tar(file));
}

std::string FileRanges::read(const MergedView::Found& file, Extent extent) {
    std::string bytes = extent.size == 0 ? "" : layer_with(file).read(file, extent);
    if (bytes.size() != extent.size) {
        throw Error::damaged("{} is not in its layer as the index has it", file.path.str());
    }
    return bytes;
}

}  // namespace graft
