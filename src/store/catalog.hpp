#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "registry/location.hpp"

namespace graft {

/// A name of an image in the store.
struct CatalogEntry {
    RepositoryName name;
    /// Empty once the tag has moved on. The image is then still known by its digest.
    std::string tag;
    Digest digest;
    /// The place of each layer that stayed with the base and is not in the store.
    std::map<Digest, Place> borrowed;

    [[nodiscard]] bool matches(const RepositoryName& wanted, const Selector& selector) const;
};

/// The names of the store's images, which is the only part of the store that cannot be rebuilt.
class Catalog {
public:
    explicit Catalog(fs::path file) : file_(std::move(file)) {}

    [[nodiscard]] std::vector<CatalogEntry> entries() const;
    [[nodiscard]] std::optional<CatalogEntry> find(const RepositoryName& name,
                                                   const Selector& selector) const;
    /// Takes the tag from any image that has it.
    void add(const CatalogEntry& added) const;
    /// Returns the entries that are gone. Throws, and removes none, if a name matches nothing.
    [[nodiscard]] std::vector<CatalogEntry> remove(const std::vector<Reference>& names) const;

private:
    void update(const std::function<void(std::vector<CatalogEntry>&)>& change) const;

    fs::path file_;
};

}  // namespace graft
