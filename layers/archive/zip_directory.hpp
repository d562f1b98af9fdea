#pragma once

#include <vector>

#include "layers/archive/zip_member.hpp"
#include "support/position_iterator.hpp"

// graft reads zips itself, because libarchive does not tell where an entry's DEFLATE stream lies.
namespace graft {

bool looks_like_zip(const InputFile& file);

/// A zip's central directory, zip64 included. It is checked whole when it is opened. After that an
/// entry is read from the file each time it is wanted, so that a large zip takes little memory.
class ZipDirectory {
public:
    /// `name` is for messages.
    ZipDirectory(InputFile file, std::string name);

    [[nodiscard]] std::size_t size() const { return records_.size(); }
    ZipMember operator[](std::size_t position) const;
    [[nodiscard]] PositionIterator<ZipDirectory> begin() const {
        return {.sequence = this, .position = 0};
    }
    [[nodiscard]] PositionIterator<ZipDirectory> end() const {
        return {.sequence = this, .position = size()};
    }

private:
    struct Record {
        std::uint64_t offset = 0;
        std::uint32_t size = 0;
        /// The CRC of the record itself shows whether the file has changed.
        std::uint32_t crc = 0;
    };

    void read_records();

    std::shared_ptr<const ZipFile> zip_;
    std::vector<Record> records_;
};

}  // namespace graft
