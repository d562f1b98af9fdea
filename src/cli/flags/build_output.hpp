#pragma once

#include "registry/location.hpp"

namespace graft {

/// What `build -o` asks for.
struct BuildOutput {
    /// Where the image goes, besides the store.
    std::optional<Location> location;
    /// Where the image's files go.
    fs::path directory;
    /// Names that count as if `-t` had given them.
    Strings names;
    bool pushes = false;
    /// If false, only `-t` gives the image a name.
    bool is_image = true;

    /// Takes a place in graft's spelling, a directory, or Docker's `type=...`.
    /// Without `takes_places`, a bare value is always a directory, as it is in Docker.
    static BuildOutput parse(const std::string& text, bool takes_places);

    /// The layout or archive that is written, if any. An earlier one in the context is no source.
    [[nodiscard]] fs::path path() const;
};

}  // namespace graft
