#pragma once

#include <memory>
#include <optional>
#include <string>

#include "layers/archive/zip_member.hpp"
#include "support/digest.hpp"
#include "support/os/file.hpp"
#include "support/stream.hpp"

namespace graft {

/// An open file of the host, with the digest that it had when it was opened.
struct PinnedFile {
    InputFile file;
    Digest digest;
    /// The name is for messages, and tells a wheel's project and tags.
    std::string name;
};

struct Content;

/// Holds the bytes of many contents in a zip, a host directory or a spool. The origin finds each
/// content by its key, so that a `Content` stays small.
class ContentOrigin : NonMovable {
public:
    virtual ~ContentOrigin() = default;
    [[nodiscard]] virtual std::string identity(const Content& content) const = 0;
    [[nodiscard]] virtual SourcePtr open(const Content& content) const = 0;
    [[nodiscard]] virtual std::optional<ZipMember> zipped(const Content& /*content*/) const {
        return std::nullopt;
    }
};

/// A lazy reference to a new file's bytes. Nothing is read until the layer is written.
struct Content {
    std::uint64_t size = 0;
    /// The origin is null for an entry without bytes, such as a directory.
    std::shared_ptr<const ContentOrigin> origin;
    std::uint64_t key = 0;

    static Content of_bytes(std::string bytes);
    static Content of_file(PinnedFile file);

    /// The identity keys the layer cache, and is equal for equal bytes from the same origin.
    [[nodiscard]] std::string identity() const { return origin ? origin->identity(*this) : ""; }
    /// The stream verifies what it gives.
    [[nodiscard]] SourcePtr open() const;
    /// The zip entry that has the bytes, from which they can be spliced, if there is one.
    [[nodiscard]] std::optional<ZipMember> zipped() const {
        return origin ? origin->zipped(*this) : std::nullopt;
    }
};

}  // namespace graft
