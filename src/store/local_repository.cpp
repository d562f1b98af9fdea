#include "store/local_repository.hpp"

#include <mutex>

namespace graft {
namespace {

std::optional<Place> place_to_borrow_from(const Repository& source) {
    Place origin = source.place();
    if (auto* layout = std::get_if<InLayout>(&origin)) {
        // The slash keeps a colon in the directory's name from being read as a tag.
        layout->directory = fs::weakly_canonical(fs::absolute(layout->directory)) / "";
    }
    return std::holds_alternative<InStore>(origin) ? std::nullopt : std::optional(origin);
}

class LocalRepository final : public Repository {
public:
    LocalRepository(const Store& store, RepositoryName name, RemoteLayers remote_layers)
        : store_(&store), name_(std::move(name)), remote_layers_(remote_layers) {}

    [[nodiscard]] Place place() const override { return InStore{name_}; }

    /// Opening the store has written to it already.
    void prove_writable() override {}

    std::optional<Manifest> find_manifest(const Selector& selector) override {
        const auto entry = store_->catalog().find(name_, selector);
        return entry ? store_->blobs().find_manifest(entry->digest) : std::nullopt;
    }

    void put_manifest(const Manifest& manifest, const std::string& tag) override {
        store_->blobs().put(manifest);
        store_->blobs().sync(manifest);
        const std::scoped_lock lock(mutex_);
        store_->catalog().add({.name = name_,
                               .tag = tag,
                               .digest = manifest.digest(),
                               .borrowed = borrowed_,
                               .is_pinned = tag.empty()});
    }

    bool has_blob(const Descriptor& blob) override {
        const std::scoped_lock lock(mutex_);
        return borrowed_.contains(blob.digest) || store_->blobs().has(blob);
    }

    SourcePtr open_blob(const Descriptor& blob) override { return store_->blobs().open(blob); }

    std::optional<std::string> read_range(const Descriptor& blob, const Extent& extent) override {
        return store_->blobs().read_range(blob, extent);
    }

    void put_blob(const Descriptor& blob, const Opener& content) override {
        store_->blobs().put(blob.digest, *content());
    }

    bool mount_blob(const Descriptor& blob, const Repository& source) override {
        const auto origin = place_to_borrow_from(source);
        if (remote_layers_ == RemoteLayers::Fetch || !origin) {
            return false;
        }
        const std::scoped_lock lock(mutex_);
        borrowed_.emplace(blob.digest, *origin);
        return true;
    }

private:
    const Store* store_;
    RepositoryName name_;
    RemoteLayers remote_layers_;
    std::mutex mutex_;
    std::map<Digest, Place> borrowed_;
};

}  // namespace

RepositoryPtr open_local(const Store& store, RepositoryName name, RemoteLayers remote_layers) {
    return std::make_shared<LocalRepository>(store, std::move(name), remote_layers);
}

RepositoryPtr open_local_blobs(const Store& store) {
    return open_local(store, RepositoryName::parse("store"), RemoteLayers::Fetch);
}

CatalogEntry take_into_store(const Image& image, const RepositoryName& name, const Store& store) {
    if (!store.blobs().has(image.manifest.config())) {
        StringSource config(image.config.bytes());
        store.blobs().put(image.manifest.config().digest, config);
    }
    store.blobs().put(image.manifest);
    CatalogEntry entry{.name = name, .digest = image.digest()};
    for (const Layer& layer : image.layers) {
        if (const auto origin = place_to_borrow_from(*layer.home)) {
            entry.borrowed.emplace(layer.blob.digest, *origin);
        }
    }
    return entry;
}

}  // namespace graft
