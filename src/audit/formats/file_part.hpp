#pragma once

#include <cstring>
#include <vector>

#include "support/stream.hpp"

namespace graft {

/// A run of a file's bytes, of which only what is asked for is read. The parsers in this folder
/// throw a `BadInput` error for a file that is cut off, malformed or past a limit. Any other kind
/// means that it could not be read.
class FilePart {
public:
    using Reader = std::function<std::string(Extent)>;

    FilePart(std::uint64_t size, Reader reader)
        : extent_{.size = size}, reader_(std::move(reader)) {}
    static FilePart of(std::string bytes);

    [[nodiscard]] std::uint64_t size() const { return extent_.size; }
    [[nodiscard]] FilePart part(std::uint64_t offset, std::uint64_t size) const;
    [[nodiscard]] FilePart from(std::uint64_t offset) const;
    [[nodiscard]] std::string bytes() const;
    /// Gives fewer bytes if the part ends first.
    [[nodiscard]] std::string first(std::uint64_t count) const;
    /// Gives the bytes before the first NUL.
    [[nodiscard]] std::string text() const;

    /// Records are in the host's byte order, which is little-endian wherever graft runs.
    template <typename Record>
    [[nodiscard]] std::vector<Record> records() const {
        const std::string all = bytes();
        std::vector<Record> items(all.size() / sizeof(Record));
        if (!items.empty()) {
            std::memcpy(items.data(), all.data(), items.size() * sizeof(Record));
        }
        return items;
    }

    template <typename Record>
    [[nodiscard]] Record at(std::uint64_t offset) const {
        return part(offset, sizeof(Record)).records<Record>().front();
    }

private:
    Extent extent_;
    Reader reader_;
};

}  // namespace graft
