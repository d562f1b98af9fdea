#pragma once

#include <functional>

#include "registry/blob_directory.hpp"
#include "registry/remote/fetch_cache.hpp"
#include "store/caches.hpp"
#include "store/catalog.hpp"
#include "support/os/claim.hpp"

namespace graft {

/// `$GRAFT_HOME`. Everything in it appears by an atomic rename, so any number of processes can
/// share it. Each entry that is looked for through this object is held while it lives, so that
/// `gc` can delete the rest. Its lease keeps away the jobs that need the whole store.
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
    /// A copy of the pointer keeps the entries held after the store is closed.
    [[nodiscard]] const std::shared_ptr<Holds>& holds() const { return holds_; }
    [[nodiscard]] const BlobDirectory& blobs() const { return blobs_; }
    [[nodiscard]] const Catalog& catalog() const { return catalog_; }
    [[nodiscard]] const IndexCache& indexes() const { return indexes_; }
    [[nodiscard]] const SeekCache& seeks() const { return seeks_; }
    [[nodiscard]] const TreeCache& trees() const { return trees_; }
    [[nodiscard]] const LayerCache& layers() const { return layers_; }
    /// This process's own directory, on the store's file system. It goes when the store is closed.
    [[nodiscard]] const fs::path& scratch() const { return scratch_.path(); }

    [[nodiscard]] fs::path spans_of(const Digest& blob) const {
        return holds_->hold(home_ / kSpans / blob.hex());
    }

    [[nodiscard]] FetchCache fetch_cache() const {
        return {.directory = home_ / kFetched, .ledger = home_ / "claims", .holds = holds_.get()};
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
    [[nodiscard]] static fs::path volumes_in(const fs::path& home) { return home / "volumes"; }
    [[nodiscard]] std::vector<CatalogEntry> images_of_containers() const;

    /// Touches the path, since `gc` deletes the least recently used entries first.
    static void note_use(const fs::path& path);
    /// When the entry was made or last used, or 0 if it is absent.
    static UnixTime last_use(const fs::path& path);

    /// Runs `work`, which may delete things, unless another process has a lease. Says if it ran.
    bool run_if_alone(const std::function<void()>& work) { return lease_.run_if_alone(work); }

    /// Gives up the lease and the scratch directory, so that a server does not count as a job.
    void leave();

private:
    fs::path home_;
    FileLock lease_;
    TempPath scratch_;
    std::shared_ptr<Holds> holds_;
    BlobDirectory blobs_;
    Catalog catalog_;
    IndexCache indexes_;
    SeekCache seeks_;
    TreeCache trees_;
    LayerCache layers_;
};

}  // namespace graft
