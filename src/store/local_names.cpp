#include "store/local_names.hpp"

#include "support/vectors.hpp"

namespace graft {

std::vector<CatalogEntry> require_entries(const std::string& name_or_id, const Store& store) {
    std::vector<CatalogEntry> entries = store.catalog().find_by_name_or_id(name_or_id);
    if (entries.empty()) {
        throw Error::not_found("the store has no image {}", name_or_id)
            .with_hint("'graft images' lists those that it has");
    }
    return entries;
}

void name_in_store(const Image& image, const Reference& name, const Digest& named,
                   const Store& store) {
    CatalogEntry entry = take_into_store(image, name.repository, store);
    entry.tag = name.selector.digest ? "" : name.selector.tag_or_latest();
    entry.index = named == image.digest() ? std::nullopt : std::optional(named);
    entry.is_pinned = entry.tag.empty();
    store.blobs().sync(image.manifest);
    store.catalog().add(entry);
}

void keep_without_name(const Image& image, const RepositoryName& origin, const Store& store) {
    const CatalogEntry entry = take_into_store(image, origin, store);
    store.blobs().sync(image.manifest);
    store.catalog().add(entry);
}

std::vector<CatalogEntry> names_of(const Digest& image, const std::vector<CatalogEntry>& entries) {
    return filtered(entries, [&](const CatalogEntry& entry) {
        return entry.digest == image && entry.is_name();
    });
}

std::vector<CatalogEntry> names_and_dangling(const std::vector<CatalogEntry>& entries) {
    std::set<Digest> shown =
        set_of(filtered(entries, &CatalogEntry::is_name), &CatalogEntry::digest);
    return filtered(entries, [&](const CatalogEntry& entry) {
        return entry.is_name() || shown.insert(entry.digest).second;
    });
}

}  // namespace graft
