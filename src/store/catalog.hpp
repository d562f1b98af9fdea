#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "registry/location.hpp"
#include "support/time.hpp"

namespace graft {

/// A name of an image in the store.
struct CatalogEntry {
    RepositoryName name;
    /// Empty once the tag has moved on. The image is then still known by its digest.
    std::string tag;
    Digest digest;
    /// The place of each layer that stayed with the base and is not in the store.
    std::map<Digest, Place> borrowed;
    /// The digest of the multi-platform index that the image was pulled as, which selects it too.
    std::optional<Digest> index;
    /// Whether the image came in by its digest, as a stage does, and did not just lose its tag.
    bool is_pinned = false;
    /// When the catalog got the entry. It is zero if an older graft wrote that.
    UnixTime added = 0;

    /// Docker knows only such entries, and calls an image without any "dangling".
    [[nodiscard]] bool is_name() const { return !tag.empty() || is_pinned; }
    [[nodiscard]] Reference reference() const;
    [[nodiscard]] bool matches(const RepositoryName& wanted, const Selector& selector) const;
};

/// The names of the store's images, which is the only part of the store that cannot be rebuilt.
class Catalog {
public:
    explicit Catalog(fs::path file) : file_(std::move(file)) {}

    [[nodiscard]] std::vector<CatalogEntry> entries() const;
    [[nodiscard]] std::optional<CatalogEntry> find(const RepositoryName& name,
                                                   const Selector& selector) const;
    /// Finds the entries that a name stands for or, failing that, all of the image with that id.
    /// As in Docker, an id is the start of a digest, with or without "sha256:".
    [[nodiscard]] std::vector<CatalogEntry> find_by_name_or_id(std::string_view text) const;
    [[nodiscard]] std::vector<CatalogEntry> find_by_id(std::string_view text) const;
    /// When the catalog was last written, to the file system's precision.
    [[nodiscard]] fs::file_time_type written() const;
    /// Takes the tag from any image that has it.
    void add(const CatalogEntry& added) const;
    /// Returns the entries that are gone. Throws, and removes none, if a name matches nothing.
    [[nodiscard]] std::vector<CatalogEntry> remove(const std::vector<Reference>& names) const;
    /// Passes over any of the entries that another process has removed or named meanwhile.
    void remove_untagged(const std::vector<CatalogEntry>& unwanted) const;

private:
    void update(const std::function<void(std::vector<CatalogEntry>&)>& change) const;

    fs::path file_;
};

}  // namespace graft
