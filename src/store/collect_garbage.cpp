#include "store/collect_garbage.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "store/home.hpp"
#include "store/store_usage.hpp"
#include "support/error.hpp"
#include "support/os/leftovers.hpp"
#include "support/threads/cancel.hpp"
#include "support/time.hpp"

namespace graft {
namespace {

struct Item {
    fs::path path;
    UnixTime used = 0;
    std::uint64_t size = 0;
    bool is_spared = false;
    /// Set only if the item is an unpacked layer or an index.
    std::optional<Digest> diff_id;
};

Item measure(const fs::path& path) {
    constexpr std::uint64_t kBlockSize = 512;
    throw_if_cancelled();
    struct stat status{};
    if (lstat(path.c_str(), &status) < 0) {
        return {.path = path};
    }
    Item item{.path = path,
              .used = status.st_mtime,
              .size = static_cast<std::uint64_t>(status.st_blocks) * kBlockSize};
    for (const std::string& name :
         S_ISDIR(status.st_mode) ? list_directory_if_present(path) : Strings()) {
        item.size += measure(path / name).size;
    }
    return item;
}

void add_entries(const fs::path& directory, const std::set<Digest>& spared, bool is_by_diff_id,
                 std::vector<Item>& items) {
    for (const std::string& name :
         fs::is_directory(directory) ? list_directory(directory) : Strings()) {
        if (const auto digest = digest_of_entry(name); digest || is_temporary(name)) {
            Item& item = items.emplace_back(measure(directory / name));
            item.is_spared = digest && spared.contains(*digest);
            item.diff_id = is_by_diff_id ? digest : std::nullopt;
        }
    }
}

/// Spares the blobs of `stored`, and what is unpacked or indexed of `mounted`.
std::vector<Item> items_of_images(const StoreUsage& stored, const StoreUsage& mounted,
                                  const fs::path& home) {
    std::vector<Item> items;
    add_entries(home / "blobs/sha256", stored.blobs, false, items);
    if (mounted.is_complete) {
        for (const fs::path& trees : paths_in(home / "trees")) {
            add_entries(trees, mounted.diff_ids, true, items);
        }
        add_entries(home / "indexes" / std::to_string(kIndexFormat), mounted.diff_ids, true, items);
        add_entries(home / "indexes" / std::to_string(kSeekIndexFormat), mounted.layer_blobs, false,
                    items);
        add_entries(home / Store::kSpans, mounted.layer_blobs, false, items);
    }
    return items;
}

/// A tagged image runs from its unpacked layers even if their registry has dropped them.
class LastCopies {
public:
    explicit LastCopies(Workspace& workspace) : store_(&workspace.store()) {
        for (const CatalogEntry& entry : store_->catalog().entries()) {
            try {
                for (Layer& layer :
                     entry.tag.empty() ? std::vector<Layer>() : workspace.load(entry).layers) {
                    layers_.emplace(layer.diff_id, std::move(layer));
                }
            } catch (const Error&) {
                // Ignored: an image that has lost its manifest cannot run at all.
            }
        }
    }

    bool has(const Digest& diff_id) {
        const auto [first, end] = layers_.equal_range(diff_id);
        return store_->trees().has_any(diff_id) &&
               std::any_of(first, end, [&](const auto& each) { return !can_fetch(each.second); });
    }

private:
    /// A place that cannot be reached is asked once.
    bool can_fetch(const Layer& layer) {
        try {
            return !unreachable_.contains(layer.home->name()) && layer.home->has_blob(layer.blob);
        } catch (const Error&) {
            unreachable_.insert(layer.home->name());
            return false;
        }
    }

    const Store* store_;
    std::multimap<Digest, Layer> layers_;
    std::set<std::string> unreachable_;
};

Collection collect(const GarbagePolicy& policy, Workspace& workspace) {
    const Store& store = workspace.store();
    const auto is_old = [&](UnixTime used) {
        return policy.older_than && now() - used >= policy.older_than->count();
    };
    const std::vector<CatalogEntry> in_use = store.images_of_containers();
    std::vector<CatalogEntry> kept = in_use;
    std::vector<Reference> dropped;
    for (const CatalogEntry& entry : store.catalog().entries()) {
        if (entry.tag.empty() && !policy.keeps_images &&
            is_old(measure(store.blobs().path_of(entry.digest)).used)) {
            dropped.push_back({.repository = entry.name, .selector = {.digest = entry.digest}});
        } else {
            kept.push_back(entry);
        }
    }
    if (!policy.dry_run && !dropped.empty()) {
        static_cast<void>(store.catalog().remove(dropped));
    }

    const StoreUsage stored = StoreUsage::of(kept, store);
    std::vector<Item> items = items_of_images(
        stored, policy.keeps_images ? stored : StoreUsage::of(in_use, store), store.home());
    if (!policy.keeps_build_caches) {
        for (const std::string_view area : {Store::kCaches, Store::kFiles, Store::kFetched}) {
            add_entries(store.home() / area, {}, false, items);
        }
    }
    if (!policy.keeps_images) {
        add_entries(store.home() / Store::kProfiles, {}, false, items);
    }
    // Among equally old items the largest go first, since a small index saves reading a layer.
    std::ranges::sort(items, [](const Item& a, const Item& b) {
        return std::tie(a.used, b.size) < std::tie(b.used, a.size);
    });

    Collection done{.images = dropped.size()};
    for (const Item& item : items) {
        done.remaining += item.size;
    }
    LastCopies last_copies(workspace);
    for (const Item& item : items) {
        if (item.is_spared ||
            (!is_old(item.used) && done.remaining <= policy.max_size.value_or(UINT64_MAX)) ||
            (item.diff_id && last_copies.has(*item.diff_id))) {
            continue;
        }
        if (!policy.dry_run) {
            remove_at_once(item.path, store.scratch());
        }
        ++done.entries;
        done.freed += item.size;
        done.remaining -= item.size;
    }
    return done;
}

}  // namespace

Room room_of_images(const Store& store) {
    const StoreUsage in_use = StoreUsage::of(store.images_of_containers(), store);
    Room room;
    for (const Item& item : items_of_images(in_use, in_use, store.home())) {
        room.total += item.size;
        room.reclaimable += item.is_spared ? 0 : item.size;
    }
    return room;
}

std::uint64_t size_on_disk(const fs::path& path) {
    return measure(path).size;
}

std::optional<Collection> collect_garbage(const GarbagePolicy& policy, Workspace& workspace) {
    std::optional<Collection> done;
    workspace.store().run_if_alone([&] { done = collect(policy, workspace); });
    return done;
}

}  // namespace graft
