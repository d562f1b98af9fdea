#pragma once

#include <optional>
#include <variant>

#include "layers/files/entry.hpp"
#include "layers/files/image_path.hpp"

// What a Dockerfile's `RUN --mount` gives to one command.
namespace graft {

/// The build's own context has no name, and the others are those of `--build-context`.
struct FromContext {
    std::string name;
};

struct FromStage {
    std::size_t number = 0;
};

using FileOrigin = std::variant<FromContext, FromStage>;

/// A secret of `--secret`, as a file, a variable or both.
struct SecretMount {
    std::string id;
    std::optional<ImagePath> file;
    std::string variable;
    bool required = false;
    std::uint32_t mode = 0400;
    Owner owner;
};

/// An agent of `--ssh`.
struct SshMount {
    std::string id;
    ImagePath socket;
    bool required = false;
    std::uint32_t mode = 0600;
    Owner owner;
};

/// A directory that lasts from one command to the next, and from one build to the next.
struct MountedCache {
    std::string id;
    /// Whether several commands may use it at once.
    bool is_shared = true;
    std::uint32_t mode = kExecutableMode;
    Owner owner;
};

/// A bind mount, whose changes are thrown away, or a cache.
struct FileMount {
    ImagePath target;
    bool read_only = true;
    /// A bind always has an origin. A cache that has one starts with its files.
    std::optional<FileOrigin> from;
    ImagePath source;
    std::optional<MountedCache> cache;
};

}  // namespace graft
