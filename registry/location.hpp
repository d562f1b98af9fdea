#pragma once

#include <string>
#include <variant>

#include "registry/reference.hpp"
#include "support/types.hpp"

namespace graft {

struct InRegistry {
    RepositoryName name;
};
struct InStore {
    RepositoryName name;
};
struct InLayout {
    fs::path directory;
};
/// What `docker save` writes, and `docker load` reads.
struct InArchive {
    fs::path file;
    /// The name of the image in the archive.
    std::optional<RepositoryName> name;
};
struct InDaemon {
    RepositoryName name;
};
using Place = std::variant<InRegistry, InStore, InLayout, InArchive, InDaemon>;

/// Docker's archives and its daemon are read and written whole, and are no `Repository`.
bool is_docker_place(const Place& place);

/// Returns "image" for a place that has no name.
RepositoryName name_in(const Place& place);

/// Spells a place as the user would: "ghcr.io/a/b", "local:b" or "oci:/some/dir".
std::string to_string(const Place& place);

/// An image's name: a plain reference, `local:NAME`, `oci:DIR[:TAG]`, `docker-archive:FILE[:NAME]`
/// or `docker-daemon:NAME`.
struct Location {
    Place place;
    Selector selector;

    /// A relative layout or archive path is taken from `working_directory`.
    static Location parse(std::string_view text, const fs::path& working_directory = {});
    [[nodiscard]] std::string str() const { return to_string(place) + selector.suffix(); }
};

}  // namespace graft
