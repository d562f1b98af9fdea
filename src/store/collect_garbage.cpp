#include "store/collect_garbage.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "store/holdings.hpp"
#include "support/cancel.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/time.hpp"

namespace graft {
namespace {

struct Item {
    fs::path path;
    UnixTime used = 0;
    std::uint64_t size = 0;
    bool is_spared = false;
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
         S_ISDIR(status.st_mode) ? list_directory(path) : std::vector<std::string>()) {
        item.size += measure(path / name).size;
    }
    return item;
}

/// Each area has a directory for each algorithm, format or id mapping, and in those its entries,
/// whose names start with a digest.
void add_area(const fs::path& area, const std::set<Digest>& spared, std::vector<Item>& items) {
    for (const std::string& kind : list_directory_if_present(area)) {
        for (const std::string& name : list_directory(area / kind)) {
            const auto digest = Digest::try_parse_hex(cut(name, ".").before);
            items.emplace_back(measure(area / kind / name)).is_spared =
                digest && spared.contains(*digest);
        }
    }
}

Collection collect(const GarbagePolicy& policy, const Store& store) {
    const auto is_old = [&](UnixTime used) {
        return policy.older_than && now() - used >= policy.older_than->count();
    };
    const std::vector<CatalogEntry> in_use = store.images_of_containers();
    std::vector<CatalogEntry> kept = in_use;
    std::vector<Reference> dropped;
    for (const CatalogEntry& entry : store.catalog().entries()) {
        if (entry.tag.empty() && is_old(measure(store.blobs().path_of(entry.digest)).used)) {
            dropped.push_back({.repository = entry.name, .selector = {.digest = entry.digest}});
        } else {
            kept.push_back(entry);
        }
    }
    if (!policy.dry_run && !dropped.empty()) {
        static_cast<void>(store.catalog().remove(dropped));
    }

    std::vector<Item> items;
    const Holdings mounted = Holdings::of(in_use, store);
    add_area(store.home() / "blobs", Holdings::of(kept, store).blobs, items);
    if (mounted.is_complete) {
        add_area(store.home() / "trees", mounted.diff_ids, items);
        add_area(store.home() / "indexes", mounted.diff_ids, items);
    }
    add_area(store.home() / "files", {}, items);
    add_area(store.home() / "fetched", {}, items);
    // Of equals the largest first, since an index is small and saves reading its whole layer.
    std::ranges::sort(items, [](const Item& a, const Item& b) {
        return std::tie(a.used, b.size) < std::tie(b.used, a.size);
    });

    Collection done{.images = dropped.size()};
    for (const Item& item : items) {
        done.remaining += item.size;
    }
    for (const Item& item : items) {
        if (item.is_spared ||
            (!is_old(item.used) && done.remaining <= policy.max_size.value_or(UINT64_MAX))) {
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

std::optional<Collection> collect_garbage(const GarbagePolicy& policy, Store& store) {
    std::optional<Collection> done;
    store.run_if_alone([&] { done = collect(policy, store); });
    return done;
}

}  // namespace graft
