#pragma once

#include <functional>

#include "registry/blob_directory.hpp"
#include "registry/remote/fetch_cache.hpp"
#include "store/caches.hpp"
#include "store/catalog.hpp"
#include "support/os/claim.hpp"

namespace graft {

/// `$GRAFT_HOME`. Everything in it appears by an atomic rename, so any number of processes can
/// share it. While this object lives it holds a lease, and nothing is deleted from under it.
class Store : NonMovable {
public:
    /// Where downloads are kept, below `home`: for `FileCache`, and for `FetchCache`.
    static constexpr std::string_view kFiles = "files/1";
    static constexpr std::string_view kFetched = "fetched/1";

    /// Where the fetched pieces of blobs are kept, and the access profiles.
    static constexpr std::string_view kSpans = "spans";
    static constexpr std::string_view kProfiles = "profiles";

    /// Where the directories of a Dockerfile's cache mounts are.
    static constexpr std::string_view kCaches = "caches";

    explicit Store(const fs::path& home);
    /// Returns `$GRAFT_HOME`, or else `graft` in `$XDG_DATA_HOME`.
    static fs::path default_home();

    [[nodiscard]] const fs::path& home() const { return home_; }
    [[nodiscard]] const BlobDirectory& blobs() const { return blobs_; }
    [[nodiscard]] const Catalog& catalog() const { return catalog_; }
    [[nodiscard]] const IndexCache& indexes() const { return indexes_; }
    [[nodiscard]] const SeekCache& seeks() const { return seeks_; }
    [[nodiscard]] const TreeCache& trees() const { return trees_; }
    [[nodiscard]] const LayerCache& layers() const { return layers_; }
    /// This process's own directory, on the store's file system. It goes when the store is closed.
    [[nodiscard]] const fs::path& scratch() const { return scratch_.path(); }

    [[nodiscard]] fs::path spans_of(const Digest& blob) const {
        return home_ / kSpans / blob.hex();
    }

    [[nodiscard]] FetchCache fetch_cache() const {
        return {.directory = home_ / kFetched, .ledger = home_ / "claims"};
    }
    /// Waits until no other user of the store is fetching `key`, which may be here by then.
    [[nodiscard]] Claim claim(const Digest& key, std::string_view what, Reporter& reporter) const {
        return {fetch_cache().ledger, key, what, reporter};
    }

    /// Reading the catalog takes no lease.
    [[nodiscard]] static Catalog catalog_in(const fs::path& home) {
        return Catalog(home / "images.json");
    }
    /// Each container has a directory here, with a catalog of the image that it needs.
    [[nodiscard]] static fs::path containers_in(const fs::path& home) {
        return home / "containers";
    }
    [[nodiscard]] static Catalog catalog_of_container(const fs::path& directory) {
        return Catalog(directory / "image.json");
    }
    [[nodiscard]] std::vector<CatalogEntry> images_of_containers() const;

    /// Touches the path, since `gc` deletes the least recently used entries first.
    static void note_use(const fs::path& path);
    /// When the entry was made or last used, or 0 if it is absent.
    static UnixTime last_use(const fs::path& path);

    /// Runs `work`, which may delete things, unless another process has a lease. Says if it ran.
    bool run_if_alone(const std::function<void()>& work) { return lease_.run_if_alone(work); }

    /// Gives up the lease and the scratch directory, so that a server holds up no `gc`. From then
    /// on, whatever is not open yet may go at any moment.
    void leave();

private:
    fs::path home_;
    FileLock lease_;
    TempPath scratch_;
    BlobDirectory blobs_;
    Catalog catalog_;
    IndexCache indexes_;
    SeekCache seeks_;
    TreeCache trees_;
    LayerCache layers_;
};

}  // namespace graft
