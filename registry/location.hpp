#pragma once

#include <filesystem>
#include <string>
#include <variant>

#include "registry/reference.hpp"

namespace graft {

struct InRegistry {
    RepositoryName name;
};
struct InStore {
    RepositoryName name;
};
struct InLayout {
    std::filesystem::path directory;
};
using Place = std::variant<InRegistry, InStore, InLayout>;

/// As the user would write it: "ghcr.io/a/b", "local:b" or "oci:/some/dir".
std::string to_string(const Place& place);

/// An image's name: a plain reference, `local:NAME` or `oci:DIR[:TAG]`.
struct Location {
    Place place;
    Selector selector;

    /// A relative layout directory is taken from `working_directory`.
    static Location parse(std::string_view text,
                          const std::filesystem::path& working_directory = {});
    [[nodiscard]] std::string str() const { return to_string(place) + selector.suffix(); }
};

}  // namespace graft
