#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "store/store.hpp"

// What takes room in the store, and who needs it.

namespace graft {

enum class EntryKind : std::uint8_t {
    Blob,
    Tree,
    Spans,
    Index,
    Download,
    BuildCache,
    Profile,
    Container,
    Volume,
    Scratch,
};

constexpr std::string_view to_string(EntryKind kind) {
    constexpr std::array kNames{
        "blobs",     "unpacked layers",      "lazily fetched parts", "indexes",
        "downloads", "cache mounts",         "access profiles",      "containers",
        "volumes",   "files of running jobs"};
    return kNames.at(static_cast<std::size_t>(kind));
}

/// Who keeps an entry from being deleted.
struct Keeper {
    enum class Kind : std::uint8_t { Container, Image, Volume, Job };
    Kind kind = Kind::Job;
    /// A container's id, an image's name with its tag, or a volume's name.
    std::string name;

    auto operator<=>(const Keeper&) const = default;
};

struct StoreEntry {
    EntryKind kind = EntryKind::Blob;
    fs::path path;
    UnixTime used = 0;
    std::uint64_t size = 0;
    std::optional<Keeper> keeper;
};

/// Which of an image's entries it keeps. A container always keeps all of its image's.
enum class ImagesKeep : std::uint8_t { Blobs, Everything };

/// The entries that containers and the given images need, as of this object's making.
class Keepers {
public:
    Keepers(const std::vector<CatalogEntry>& images, ImagesKeep keep, const Store& store);

    [[nodiscard]] std::optional<Keeper> of(const StoreEntry& entry) const;

private:
    void add(const CatalogEntry& image, const Keeper& keeper, ImagesKeep keep, const Store& store);

    std::map<Digest, Keeper> of_blobs_;
    /// The key is a diff ID or the digest of a layer's blob.
    std::map<Digest, Keeper> of_layers_;
    /// The keeper of an image that has lost its manifest or its config, and so may need any layer.
    std::optional<Keeper> of_all_layers_;
};

Keeper keeper_for(const CatalogEntry& image);

/// Lists and measures the entries of those kinds. Only containers, volumes and jobs' files have
/// their keepers yet.
std::vector<StoreEntry> list_entries(const std::vector<EntryKind>& kinds, const Store& store);

/// Counts the blocks of a file or a tree. What is absent takes none.
std::uint64_t size_on_disk(const fs::path& path);

}  // namespace graft
