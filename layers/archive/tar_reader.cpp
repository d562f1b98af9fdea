#include "layers/archive/tar_reader.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <map>
#include <utility>

#include "layers/archive/tar_header.hpp"
#include "layers/codec/limits.hpp"
#include "support/error.hpp"

namespace graft {
namespace {

std::string text_of(const char* text) {
    return text == nullptr ? "" : text;
}

std::uint32_t id_of(la_int64_t id) {
    if (id < 0 || std::cmp_greater_equal(id, UINT32_MAX)) {
        throw Error::damaged("{} is not a valid user or group id", id);
    }
    return static_cast<std::uint32_t>(id);
}

Entry entry_of(archive_entry* header) {
    const char* linked = archive_entry_hardlink(header);
    const EntryType type =
        linked != nullptr ? EntryType::HardLink : entry_type_of(archive_entry_filetype(header));
    std::map<std::string, std::string> xattrs;
    archive_entry_xattr_reset(header);
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    while (archive_entry_xattr_next(header, &name, &value, &size) == ARCHIVE_OK) {
        xattrs[name].assign(static_cast<const char*>(value), size);
    }
    return {
        .type = type,
        .mode = archive_entry_perm(header) & 07777U,
        .owner = {.uid = id_of(archive_entry_uid(header)), .gid = id_of(archive_entry_gid(header))},
        .mtime = archive_entry_mtime(header),
        .size =
            type == EntryType::File ? static_cast<std::uint64_t>(archive_entry_size(header)) : 0,
        .link_target = text_of(linked != nullptr ? linked : archive_entry_symlink(header)),
        .device_major = static_cast<std::uint32_t>(archive_entry_rdevmajor(header)),
        .device_minor = static_cast<std::uint32_t>(archive_entry_rdevminor(header)),
        .xattrs = {xattrs.begin(), xattrs.end()}};
}

void accept_tar(archive* reader) {
    archive_read_support_format_tar(reader);
    archive_read_support_format_empty(reader);  // some layers have no bytes at all
}

}  // namespace

std::string_view TarReader::Padded::lend(std::span<char> spare) {
    const std::string_view bytes = has_ended_ ? std::string_view() : tar_->lend(spare);
    size_ += bytes.size();
    if (!bytes.empty() || std::exchange(has_ended_, true) || size_ < kTarBlockSize) {
        return bytes;
    }
    return {spare.data(), tar_padding(size_).copy(spare.data(), spare.size())};
}

TarReader::TarReader(Source& tar)
    : input_(tar), stream_(input_, accept_tar, "a valid tar archive") {}

std::optional<TarMember> TarReader::next() {
    archive_entry* header = stream_.next_header();
    if (input_.size() < content_end_) {
        throw Error::damaged("it is not a valid tar archive: it is cut short");
    }
    if (header == nullptr) {
        return std::nullopt;
    }
    TarMember member{.name = text_of(archive_entry_pathname(header)), .entry = entry_of(header)};
    const bool is_sparse = archive_entry_sparse_count(header) > 0;
    require_within_limits(member, is_sparse);
    member.offset = is_sparse ? std::nullopt : std::optional(stream_.position());
    content_end_ = stream_.position() + (is_sparse ? 0 : member.entry.size);
    return member;
}

void TarReader::require_within_limits(const TarMember& member, bool is_sparse) {
    constexpr std::uint64_t kMaxHeaderBytes = kGiB;
    const Entry& entry = member.entry;
    require_count_within(++members_, kMaxFiles, "files");
    require_size_within(entry.link_target.size(), kMaxLinkTarget, "a link's target");
    header_bytes_ += member.name.size() + entry.link_target.size();
    for (const auto& xattr : entry.xattrs) {
        header_bytes_ += sizeof xattr + xattr.first.size() + xattr.second.size();
    }
    require_size_within(header_bytes_, kMaxHeaderBytes, "the sum of its names and attributes");
    require_size_within(entry.size, kMaxContent, "one of its files");
    stored_bytes_ += is_sparse ? 0 : entry.size;
    require_sane_expansion(stored_bytes_, content_bytes_ += entry.size);
}

}  // namespace graft
