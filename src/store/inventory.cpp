#include "store/inventory.hpp"

#include <sys/stat.h>

#include "store/home.hpp"
#include "store/store_usage.hpp"
#include "support/os/leftovers.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

std::vector<fs::path> directories_of(EntryKind kind, const fs::path& home) {
    switch (kind) {
        case EntryKind::Blob:
            return {home / "blobs/sha256"};
        case EntryKind::Tree:
            return paths_in(home / "trees");
        case EntryKind::Spans:
            return {home / Store::kSpans};
        case EntryKind::Index:
            return {home / "indexes" / std::to_string(kIndexFormat),
                    home / "indexes" / std::to_string(kSeekIndexFormat)};
        case EntryKind::Download:
            return {home / Store::kFiles, home / Store::kFetched};
        case EntryKind::BuildCache:
            return {home / Store::kCaches};
        case EntryKind::Profile:
            return {home / Store::kProfiles};
        case EntryKind::Container:
            return {Store::containers_in(home)};
        case EntryKind::Volume:
            return {Store::volumes_in(home)};
        case EntryKind::Scratch:
            break;
    }
    return {home / "tmp"};
}

std::optional<Keeper> owner_of(EntryKind kind, const fs::path& path) {
    switch (kind) {
        case EntryKind::Container:
            return Keeper{.kind = Keeper::Kind::Container, .name = path.filename()};
        case EntryKind::Volume:
            return Keeper{.kind = Keeper::Kind::Volume, .name = path.filename()};
        case EntryKind::Scratch:
            return Keeper();
        default:
            return std::nullopt;
    }
}

}  // namespace

Keeper keeper_for(const CatalogEntry& image) {
    return {.kind = Keeper::Kind::Image,
            .name = image.name.familiar() + image.reference().selector.suffix()};
}

Keepers::Keepers(const std::vector<CatalogEntry>& images, ImagesKeep keep, const Store& store) {
    for (const fs::path& directory : paths_in(Store::containers_in(store.home()))) {
        for (const CatalogEntry& image : Store::catalog_of_container(directory).entries()) {
            add(image, {.kind = Keeper::Kind::Container, .name = directory.filename()},
                ImagesKeep::Everything, store);
        }
    }
    for (const CatalogEntry& image : images) {
        add(image, keeper_for(image), keep, store);
    }
}

void Keepers::add(const CatalogEntry& image, const Keeper& keeper, ImagesKeep keep,
                  const Store& store) {
    StoreUsage usage = StoreUsage::of({image}, store);
    for (const Digest& blob : usage.blobs) {
        of_blobs_.try_emplace(blob, keeper);
    }
    if (keep == ImagesKeep::Everything) {
        usage.diff_ids.merge(usage.layer_blobs);
        for (const Digest& layer : usage.diff_ids) {
            of_layers_.try_emplace(layer, keeper);
        }
        of_all_layers_ = usage.is_complete ? of_all_layers_ : keeper;
    }
}

std::optional<Keeper> Keepers::of(const StoreEntry& entry) const {
    const bool is_of_a_layer = entry.kind == EntryKind::Tree || entry.kind == EntryKind::Spans ||
                               entry.kind == EntryKind::Index;
    const auto digest = digest_of_entry(entry.path);
    if (!digest || (!is_of_a_layer && entry.kind != EntryKind::Blob)) {
        return std::nullopt;
    }
    const auto& keepers = is_of_a_layer ? of_layers_ : of_blobs_;
    if (const auto found = keepers.find(*digest); found != keepers.end()) {
        return found->second;
    }
    return is_of_a_layer ? of_all_layers_ : std::nullopt;
}

std::vector<StoreEntry> list_entries(const std::vector<EntryKind>& kinds, const Store& store) {
    std::vector<StoreEntry> entries;
    for (const EntryKind kind : kinds) {
        for (const fs::path& directory : directories_of(kind, store.home())) {
            for (const fs::path& path : paths_in(directory)) {
                const auto owner = owner_of(kind, path);
                if (path != store.scratch() &&
                    (owner || digest_of_entry(path) || is_temporary(path))) {
                    entries.push_back({.kind = kind,
                                       .path = path,
                                       .used = Store::last_use(path),
                                       .size = size_on_disk(path),
                                       .keeper = owner});
                }
            }
        }
    }
    return entries;
}

std::uint64_t size_on_disk(const fs::path& path) {
    constexpr std::uint64_t kBlockSize = 512;
    throw_if_cancelled();
    struct stat status{};
    if (lstat(path.c_str(), &status) < 0) {
        return 0;
    }
    std::uint64_t size = static_cast<std::uint64_t>(status.st_blocks) * kBlockSize;
    // Another job may be changing the tree, and may have closed a part of it.
    std::error_code gone;
    for (auto inner = S_ISDIR(status.st_mode) ? fs::directory_iterator(path, gone)
                                              : fs::directory_iterator();
         inner != fs::directory_iterator(); inner.increment(gone)) {
        size += size_on_disk(inner->path());
    }
    return size;
}

}  // namespace graft
