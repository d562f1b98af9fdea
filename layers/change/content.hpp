#pragma once

#include <optional>
#include <string>

#include "layers/archive/zip_member.hpp"
#include "support/digest.hpp"

namespace graft {

/// A lazy reference to a new file's bytes. Nothing is read until the layer is written.
struct Content {
    std::uint64_t size = 0;
    /// Equal for equal bytes from the same origin; it keys the layer cache.
    std::string identity;
    /// The stream verifies what it gives.
    Opener open;
    /// Set if the bytes are in a zip, from which they can be spliced.
    std::optional<ZipMember> zipped;

    static Content of_bytes(std::string bytes);
    /// A file of the host that must still have this size and digest when it is read.
    static Content of_file(fs::path path, std::uint64_t size, const Digest& digest);
    static Content of_zip_member(const ZipMember& member, const Digest& archive);
};

}  // namespace graft
