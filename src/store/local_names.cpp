#include "store/local_names.hpp"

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
    store.blobs().sync(image.manifest);
    store.catalog().add(entry);
}

}  // namespace graft
