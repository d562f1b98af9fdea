#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "layers/index/layer_index.hpp"
#include "layers/index/seek_index.hpp"
#include "layers/index/unpacker.hpp"
#include "registry/image.hpp"
#include "support/os/atomic_file.hpp"
#include "support/os/holds.hpp"

// The parts of the store that can be made again. A damaged entry counts as a missing one.
// An entry is held from the moment that its path is asked for.
namespace graft {

/// Layer indexes, by diff ID.
class IndexCache {
public:
    enum class Origin : std::uint8_t {
        Read,    ///< Made here from the layer itself.
        Shared,  ///< Taken from a registry on trust, until the layer is read.
    };

    IndexCache(const fs::path& directory, const Holds& holds);

    [[nodiscard]] std::optional<LayerIndex> find(const Digest& diff_id) const;
    [[nodiscard]] std::optional<LayerIndex> find(const Digest& diff_id, Origin origin) const;
    /// Returns the digest of the index that `find` would load. It unpacks each index only once.
    [[nodiscard]] std::optional<Digest> digest_of(const Digest& diff_id) const;
    /// Returns the stored bytes of the index that `find` would load; empty if there is none.
    [[nodiscard]] std::string packed(const Digest& diff_id) const;
    /// Hashes the layers' indexes, to tell later whether one was replaced.
    [[nodiscard]] Digest fingerprint(const std::vector<Layer>& layers) const;
    void save(const PackedIndex& index, Origin origin) const;
    void remove(const Digest& diff_id) const;
    [[nodiscard]] fs::path path_of(const Digest& diff_id, Origin origin) const;

private:
    fs::path directory_;
    const Holds* holds_;
    mutable std::mutex mutex_;
    /// The digests of the indexes that have been unpacked, by those of their files.
    mutable std::map<Digest, Digest> digests_;
};

/// Seek indexes, in a directory for each blob. One that was shared is filed under the name of its
/// `sharer`, since only some images may trust that repository. An empty name means this store.
class SeekCache {
public:
    SeekCache(const fs::path& directory, fs::path staging, const Holds& holds);

    [[nodiscard]] std::optional<SeekIndex> find(const Layer& layer,
                                                const std::string& sharer) const;
    void save_own(const SeekIndex& index, const TempPath& windows) const;
    void save(const Digest& blob, const std::string& sharer, std::string_view packed) const;

    [[nodiscard]] fs::path directory_of(const Digest& blob) const {
        return holds_->hold(directory_ / blob.hex());
    }
    [[nodiscard]] fs::path path_of(const Digest& blob, const std::string& sharer) const;
    /// Only an index of the store's own has its windows here.
    [[nodiscard]] fs::path windows_of(const Digest& blob) const {
        return directory_of(blob) / "windows";
    }

private:
    fs::path directory_;
    fs::path staging_;
    const Holds* holds_;
};

/// Unpacked layers, by id mapping and diff ID.
class TreeCache {
public:
    TreeCache(fs::path directory, const Holds& holds)
        : directory_(std::move(directory)), holds_(&holds) {}

    [[nodiscard]] fs::path path_of(const Digest& diff_id, const TreeFormat& format) const;
    [[nodiscard]] bool has(const Digest& diff_id, const TreeFormat& format) const;
    /// Whether the layer is unpacked for any id mapping.
    [[nodiscard]] bool has_any(const Digest& diff_id) const;
    /// Takes a finished tree. If another process was faster, its tree stays.
    void adopt(const TempPath& tree, const Digest& diff_id, const TreeFormat& format) const;

private:
    fs::path directory_;
    const Holds* holds_;
};

/// Maps a change set's key, or a blob's digest, to the layer's blob and diff ID.
class LayerCache {
public:
    struct Made {
        Digest blob;
        Digest diff_id;
    };

    explicit LayerCache(fs::path directory) : directory_(std::move(directory)) {}

    [[nodiscard]] std::optional<Made> find(const Digest& key) const;
    void save(const Digest& key, const Made& made) const;
    /// Forgets the layers whose files `is_old` chooses, so that their steps are done again.
    void forget(const std::function<bool(const fs::path&)>& is_old) const;

    /// Whether this blob was seen to hold this tar. Until then, that is only a config's claim.
    [[nodiscard]] bool is_proven(const Made& layer) const;
    void note_proven(const Made& layer) const { save(layer.blob, layer); }

private:
    fs::path directory_;
};

}  // namespace graft
