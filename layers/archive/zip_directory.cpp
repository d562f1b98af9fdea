#include "layers/archive/zip_directory.hpp"

#include <algorithm>

#include "layers/codec/crc.hpp"
#include "layers/codec/damage.hpp"
#include "layers/codec/inflate.hpp"
#include "layers/codec/limits.hpp"
#include "support/text/encoding.hpp"

namespace graft {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

constexpr std::size_t kEndRecordSize = 22;
constexpr std::size_t kZip64LocatorSize = 20;
constexpr std::size_t kZip64EndRecordSize = 56;
constexpr std::size_t kMaxCommentSize = 65'535;
constexpr uint64_t kMaxDirectorySize = kGiB;

struct DirectoryPlace {
    uint64_t size = 0;
    uint64_t offset = 0;
};

DirectoryPlace zip64_extent(const InputFile& file, std::string_view locator) {
    const auto offset = ByteReader(locator.substr(8)).little_endian<uint64_t>();
    const std::string record = file.read_at(offset, kZip64EndRecordSize);
    ByteReader fields(record);
    if (fields.bytes(4) != "PK\6\6") {
        throw Error::damaged("its zip64 end record is missing");
    }
    fields.skip(36);
    return {.size = fields.little_endian<uint64_t>(), .offset = fields.little_endian<uint64_t>()};
}

DirectoryPlace locate_directory(const InputFile& file) {
    const uint64_t tail_size =
        std::min(file.size(), kZip64LocatorSize + kEndRecordSize + kMaxCommentSize);
    const std::string tail = file.read_at(file.size() - tail_size, tail_size);
    const std::size_t end = tail.size() < kEndRecordSize
                                ? std::string::npos
                                : tail.rfind("PK\5\6", tail.size() - kEndRecordSize);
    if (end == std::string::npos) {
        throw Error::damaged("it is cut short, or is not a zip file");
    }
    const std::string_view before = std::string_view(tail).substr(0, end);
    if (end >= kZip64LocatorSize && before.substr(end - kZip64LocatorSize).starts_with("PK\6\7")) {
        return zip64_extent(file, before.substr(end - kZip64LocatorSize));
    }
    ByteReader fields(std::string_view(tail).substr(end + 12));
    return {.size = fields.little_endian<uint32_t>(), .offset = fields.little_endian<uint32_t>()};
}

/// The zip64 extra field has 64-bit values for just those fields that are all ones.
void widen_to_zip64(ZipMember& member, ByteReader extra) {
    constexpr uint16_t kZip64Field = 1;
    while (extra.remaining() >= 4) {
        const auto id = extra.little_endian<uint16_t>();
        ByteReader data(extra.bytes(extra.little_endian<uint16_t>()));
        for (uint64_t* field : {&member.size, &member.stored_size, &member.header_offset}) {
            if (id == kZip64Field && *field == UINT32_MAX) {
                *field = data.little_endian<uint64_t>();
            }
        }
    }
}

ZipMember read_member(ByteReader& fields, const std::shared_ptr<const ZipFile>& zip) {
    constexpr uint16_t kStored = 0;
    constexpr uint16_t kDeflated = 8;
    constexpr unsigned kEncrypted = 1;

    if (fields.bytes(4) != "PK\1\2") {
        throw Error::damaged("it is cut short, or its directory is corrupt");
    }
    fields.skip(4);  // versions
    const auto flags = fields.little_endian<uint16_t>();
    const auto method = fields.little_endian<uint16_t>();
    fields.skip(4);  // time and date
    ZipMember member{.zip = zip, .deflated = method == kDeflated};
    member.crc = fields.little_endian<uint32_t>();
    member.stored_size = fields.little_endian<uint32_t>();
    member.size = fields.little_endian<uint32_t>();
    const auto name_size = fields.little_endian<uint16_t>();
    const auto extra_size = fields.little_endian<uint16_t>();
    const auto comment_size = fields.little_endian<uint16_t>();
    fields.skip(4);  // disk and internal attributes
    member.unix_mode = fields.little_endian<uint32_t>() >> 16U;
    member.header_offset = fields.little_endian<uint32_t>();
    member.name = fields.bytes(name_size);
    widen_to_zip64(member, ByteReader(fields.bytes(extra_size)));
    fields.skip(comment_size);

    if ((flags & kEncrypted) != 0 || (method != kStored && method != kDeflated)) {
        throw Error::bad_input("{}: {} is encrypted, or compressed by a method other than deflate",
                               zip->name, member.name)
            .with_hint("zip it again with the default settings");
    }
    return member;
}

}  // namespace

bool looks_like_zip(const InputFile& file) {
    const std::string magic = file.read_at(0, 4);
    return magic == "PK\3\4" || magic == "PK\5\6";
}

ZipDirectory::ZipDirectory(InputFile file, std::string name)
    : zip_(std::make_shared<const ZipFile>(std::move(file), std::move(name))) {
    rewording_damage([&] { read_records(); },
                     [&](const Error& error) { return zip_->damaged(error.what()); });
}

void ZipDirectory::read_records() {
    const InputFile& file = zip_->file;
    const DirectoryPlace extent = locate_directory(file);
    in_context(zip_->name,
               [&] { require_size_within(extent.size, kMaxDirectorySize, "its directory"); });
    const std::string directory = file.read_at(extent.offset, extent.size);
    if (directory.size() != extent.size) {
        throw Error::damaged("its directory is cut short");
    }
    uint64_t stored = 0;
    uint64_t expanded = 0;
    for (std::string_view rest = directory; !rest.empty();) {
        ByteReader fields(rest);
        const ZipMember member = read_member(fields, zip_);
        const uint64_t offset = extent.offset + extent.size - rest.size();
        const std::string_view record = take_front(rest, rest.size() - fields.remaining());
        records_.push_back({.offset = offset,
                            .size = static_cast<uint32_t>(record.size()),
                            .crc = update_crc32(0, record)});
        in_context(zip_->name, [&] { require_count_within(size(), kMaxFiles, "files"); });
        stored += std::min(member.stored_size, file.size());
        expanded += std::min(member.size, kMaxContent + 1);
    }
    // No entry is read past its stated size, so this bounds the work before any is done.
    in_context(zip_->name, [&] { require_sane_expansion(file.size(), expanded); });
    if (stored > file.size()) {
        throw Error::damaged("its entries overlap");
    }
}

ZipMember ZipDirectory::operator[](std::size_t position) const {
    const auto& [offset, size, crc] = records_[position];
    const std::string record = zip_->file.read_at(offset, size);
    if (update_crc32(0, record) != crc) {
        throw zip_->damaged("it changed during the build");
    }
    ByteReader fields(record);
    return read_member(fields, zip_);
}

}  // namespace graft
