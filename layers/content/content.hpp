#pragma once

#include <memory>
#include <optional>
#include <string>

#include "layers/archive/zip_member.hpp"
#include "support/stream.hpp"

namespace graft {

struct Content;

/// Where the bytes of many contents are: a zip, a directory of the host, a spool. It knows each by
/// its key, so that a content itself stays small.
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
    /// Null for what has no bytes, such as a directory.
    std::shared_ptr<const ContentOrigin> origin;
    std::uint64_t key = 0;

    static Content of_bytes(std::string bytes);

    /// Equal for equal bytes from the same origin; it keys the layer cache.
    [[nodiscard]] std::string identity() const { return origin ? origin->identity(*this) : ""; }
    /// The stream verifies what it gives.
    [[nodiscard]] SourcePtr open() const;
    /// The zip entry that has the bytes, from which they can be spliced, if there is one.
    [[nodiscard]] std::optional<ZipMember> zipped() const {
        return origin ? origin->zipped(*this) : std::nullopt;
    }
};

}  // namespace graft
