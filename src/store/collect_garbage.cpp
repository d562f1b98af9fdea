#include "store/collect_garbage.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "store/home.hpp"
#include "store/store_usage.hpp"
#include "support/os/leftovers.hpp"

namespace graft {
namespace {

/// A tagged image runs from its unpacked layers even if their registry has dropped them.
class LastCopies {
public:
    explicit LastCopies(Workspace& workspace) : store_(&workspace.store()) {
        for (const CatalogEntry& entry : store_->catalog().entries()) {
            try {
                for (Layer& layer :
                     entry.tag.empty() ? std::vector<Layer>() : workspace.read(entry).layers) {
                    const Digest diff_id = layer.diff_id;
                    layers_.emplace(diff_id, std::pair(std::move(layer), keeper_for(entry)));
                }
            } catch (const Error&) {
                // Ignored: an image that has lost its manifest cannot run at all.
            }
        }
    }

    /// An unpacked layer needs its index, by which it is verified after a restart.
    std::optional<Keeper> keeper_of(const StoreEntry& entry) {
        const auto diff_id = digest_of_entry(entry.path);
        if (!diff_id || (entry.kind != EntryKind::Tree && entry.kind != EntryKind::Index) ||
            !store_->trees().has_any(*diff_id)) {
            return std::nullopt;
        }
        for (auto [each, end] = layers_.equal_range(*diff_id); each != end; ++each) {
            if (const auto& [layer, image] = each->second; !can_fetch(layer)) {
                return image;
            }
        }
        return std::nullopt;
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
    std::multimap<Digest, std::pair<Layer, Keeper>> layers_;
    std::set<std::string> unreachable_;
};

std::vector<EntryKind> kinds_for(const GarbagePolicy& policy) {
    std::vector kinds{EntryKind::Blob, EntryKind::Tree, EntryKind::Spans, EntryKind::Index};
    if (!policy.keeps_build_caches) {
        append(kinds, std::array{EntryKind::Download, EntryKind::BuildCache});
    }
    if (!policy.keeps_images) {
        append(kinds, std::array{EntryKind::Profile, EntryKind::Container, EntryKind::Volume,
                                 EntryKind::Scratch});
    }
    return kinds;
}

/// Chooses what goes, and changes nothing.
class GarbageChoice {
public:
    GarbageChoice(const GarbagePolicy& policy, Workspace& workspace)
        : policy_(&policy), store_(&workspace.store()), last_copies_(workspace) {
        std::vector<CatalogEntry> kept;
        for (const CatalogEntry& image : store_->catalog().entries()) {
            (may_drop(image) ? droppable_ : kept).push_back(image);
        }
        std::vector<StoreEntry> entries = list_entries(kinds_for(policy), *store_);
        // What was staged before a moment with no other job in the store is a leftover.
        is_alone_ = workspace.store().run_if_alone([] {});
        date_by_images(entries);
        // Among equally old entries the largest go first, since a small index saves reading a
        // layer. An image's manifest comes before its blobs, which can go only with it.
        std::ranges::sort(entries, std::greater(), [&](const StoreEntry& entry) {
            return std::tuple(-entry.used, is_manifest(entry), entry.size);
        });
        const Keepers keepers(kept, policy.images_keep(), *store_);
        std::uint64_t size = size_of(entries);
        for (StoreEntry& entry : entries) {
            const bool is_due = is_old(entry.used) || size > policy.max_size.value_or(UINT64_MAX);
            entry.keeper = entry.keeper ? entry.keeper : keepers.of(entry);
            if (is_due && !entry.keeper) {
                entry.keeper = other_keeper_of(entry);
            }
            add(entry, is_due);
            size -= is_due && !entry.keeper ? entry.size : 0;
        }
    }

    [[nodiscard]] const Collection& collection() const { return collection_; }
    [[nodiscard]] const std::vector<CatalogEntry>& dropped() const { return dropped_; }

private:
    [[nodiscard]] bool is_old(UnixTime used) const {
        return policy_->older_than && now() - used >= policy_->older_than->count();
    }

    /// An image that came in by its digest is known by that, so only age takes it.
    [[nodiscard]] bool may_drop(const CatalogEntry& image) const {
        return image.tag.empty() && !policy_->keeps_images &&
               (is_old(Store::last_use(store_->blobs().path_of(image.digest))) ||
                (policy_->max_size && !image.is_pinned));
    }

    [[nodiscard]] bool is_manifest(const StoreEntry& entry) const {
        return entry.kind == EntryKind::Blob &&
               contains(droppable_, digest_of_entry(entry.path), &CatalogEntry::digest);
    }

    /// A blob was last used no earlier than any image that has it.
    void date_by_images(std::vector<StoreEntry>& entries) {
        std::map<Digest, UnixTime> uses;
        for (const CatalogEntry& image : droppable_) {
            const UnixTime used = Store::last_use(store_->blobs().path_of(image.digest));
            for (const Digest& blob : StoreUsage::of({image}, *store_).blobs) {
                uses[blob] = std::max(uses[blob], used);
            }
        }
        for (StoreEntry& entry : entries) {
            if (entry.kind == EntryKind::Blob) {
                entry.used =
                    std::max(entry.used, uses[digest_of_entry(entry.path).value_or(Digest())]);
            }
        }
    }

    std::optional<Keeper> other_keeper_of(const StoreEntry& entry) {
        if (is_temporary(entry.path)) {
            return is_alone_ || contains(leftovers_in(entry.path.parent_path()), entry.path)
                       ? std::nullopt
                       : std::optional(Keeper());
        }
        const auto staying = staying_blobs_.find(digest_of_entry(entry.path).value_or(Digest()));
        if (entry.kind == EntryKind::Blob && staying != staying_blobs_.end()) {
            return staying->second;
        }
        return store_->holds()->is_held_by_another(entry.path) ? Keeper()
                                                               : last_copies_.keeper_of(entry);
    }

    void add(const StoreEntry& entry, bool is_due) {
        (is_due && !entry.keeper ? collection_.removed : collection_.remaining).push_back(entry);
        for (const CatalogEntry& image :
             is_manifest(entry) ? droppable_ : std::vector<CatalogEntry>()) {
            if (image.digest != digest_of_entry(entry.path)) {
                continue;
            }
            // A container or another name may keep the files of an image that is dropped.
            if (is_due && entry.keeper != Keeper() && (!entry.keeper || is_old(entry.used))) {
                dropped_.push_back(image);
                continue;
            }
            for (const Digest& blob : StoreUsage::of({image}, *store_).blobs) {
                staying_blobs_.try_emplace(blob, entry.keeper.value_or(keeper_for(image)));
            }
        }
    }

    const GarbagePolicy* policy_;
    const Store* store_;
    LastCopies last_copies_;
    bool is_alone_ = false;
    std::vector<CatalogEntry> droppable_;
    std::vector<CatalogEntry> dropped_;
    /// The blobs of the droppable images that stay after all.
    std::map<Digest, Keeper> staying_blobs_;
    Collection collection_;
};

}  // namespace

std::uint64_t size_of(const std::vector<StoreEntry>& entries) {
    std::uint64_t size = 0;
    for (const StoreEntry& entry : entries) {
        size += entry.size;
    }
    return size;
}

Collection collect_garbage(const GarbagePolicy& policy, Workspace& workspace) {
    const Store& store = workspace.store();
    const GarbageChoice choice(policy, workspace);
    Collection done = choice.collection();
    // An image whose manifest is lost has no entry, and goes by age alone.
    auto dropped = concatenated(
        choice.dropped(), filtered(store.catalog().entries(), [&](const CatalogEntry& image) {
            return policy.older_than && !policy.keeps_images && image.tag.empty() &&
                   !path_exists(store.blobs().path_of(image.digest));
        }));
    if (!policy.dry_run) {
        const Seizure seizure(*store.holds());
        std::erase_if(dropped, [&](const CatalogEntry& image) {
            return !seizure.take(store.blobs().path_of(image.digest));
        });
        if (!dropped.empty()) {
            store.catalog().remove_untagged(dropped);
        }
        const auto spared = delete_unneeded(done.removed, policy.images_keep(), seizure, store);
        const auto paths = set_of(spared, &StoreEntry::path);
        std::erase_if(done.removed,
                      [&](const StoreEntry& entry) { return paths.contains(entry.path); });
        append(done.remaining, spared);
    }
    done.images = dropped.size();
    return done;
}

std::vector<StoreEntry> delete_unneeded(const std::vector<StoreEntry>& entries, ImagesKeep keep,
                                        const Seizure& seizure, const Store& store) {
    std::vector<StoreEntry> judged = entries;
    for (StoreEntry& entry : judged) {
        entry.keeper = seizure.take(entry.path) ? std::nullopt : std::optional(Keeper());
    }
    // The names are read only now: a job that has ended since the choice may have given one.
    const Keepers keepers(store.catalog().entries(), keep, store);
    std::vector<TempPath> doomed;
    for (StoreEntry& entry : judged) {
        entry.keeper = entry.keeper ? entry.keeper : keepers.of(entry);
        if (!entry.keeper) {
            doomed.push_back(move_aside(entry.path, store.scratch()));
        }
    }
    seizure.end();  // no job waits for the slow part
    for (const TempPath& each : doomed) {
        remove_tree(each.path());
    }
    return filtered(std::move(judged),
                    [](const StoreEntry& entry) { return entry.keeper.has_value(); });
}

}  // namespace graft
