#include "layers/archive/tar_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <map>

#include "support/cancel.hpp"
#include "support/error.hpp"

namespace graft {
namespace {

std::string text_of(const char* text) {
    return text == nullptr ? "" : text;
}

EntryType type_of(archive_entry* header) {
    if (archive_entry_hardlink(header) != nullptr) {
        return EntryType::HardLink;
    }
    switch (archive_entry_filetype(header)) {
        case S_IFDIR:
            return EntryType::Directory;
        case S_IFLNK:
            return EntryType::Symlink;
        case S_IFCHR:
            return EntryType::CharacterDevice;
        case S_IFBLK:
            return EntryType::BlockDevice;
        case S_IFIFO:
            return EntryType::Fifo;
        default:
            return EntryType::File;
    }
}

std::uint32_t id_of(la_int64_t id) {
    if (id < 0 || id >= UINT32_MAX) {
        throw Error(ErrorKind::Damaged, fmt::format("{} is not a valid user or group id", id));
    }
    return static_cast<std::uint32_t>(id);
}

Entry entry_of(archive_entry* header) {
    const EntryType type = type_of(header);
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
        .link_target = text_of(type == EntryType::HardLink ? archive_entry_hardlink(header)
                                                           : archive_entry_symlink(header)),
        .device_major = static_cast<std::uint32_t>(archive_entry_rdevmajor(header)),
        .device_minor = static_cast<std::uint32_t>(archive_entry_rdevminor(header)),
        .xattrs = {xattrs.begin(), xattrs.end()}};
}

}  // namespace

TarReader::TarReader(Source& tar, Compression accepted) : tar_(&tar), reader_(archive_read_new()) {
    archive_read_support_format_tar(reader_.get());
    if (accepted == Compression::XzOrBzip2) {
        archive_read_support_filter_xz(reader_.get());
        archive_read_support_filter_bzip2(reader_.get());
    } else {
        archive_read_support_format_empty(reader_.get());  // some layers have no bytes at all
    }
    const auto on_read = [](archive* /*reader*/, void* context, const void** block) -> la_ssize_t {
        auto* self = static_cast<TarReader*>(context);
        try {
            *block = self->buffer_.data();
            return static_cast<la_ssize_t>(self->tar_->read(self->buffer_));
        } catch (...) {  // an exception must not unwind through C
            self->source_failure_ = std::current_exception();
            return ARCHIVE_FATAL;
        }
    };
    if (archive_read_open(reader_.get(), this, nullptr, on_read, nullptr) != ARCHIVE_OK) {
        fail();
    }
}

void TarReader::release(archive* reader) {
    archive_read_free(reader);
}

std::optional<TarMember> TarReader::next() {
    throw_if_cancelled();
    archive_entry* header = nullptr;
    const int result = archive_read_next_header(reader_.get(), &header);
    if (result == ARCHIVE_EOF && !source_failure_) {
        return std::nullopt;
    }
    // graft stays in the C locale, where libarchive warns that it cannot convert a non-ASCII name
    // and keeps its bytes. That is what we want: in a UTF-8 locale it would normalise them.
    const bool unconverted_name = result == ARCHIVE_WARN && archive_errno(reader_.get()) == EILSEQ;
    if (result != ARCHIVE_OK && !unconverted_name) {
        fail();
    }
    return TarMember{.name = text_of(archive_entry_pathname(header)), .entry = entry_of(header)};
}

std::size_t TarReader::read(std::span<char> buffer) {
    const la_ssize_t count = archive_read_data(reader_.get(), buffer.data(), buffer.size());
    if (count < 0) {
        fail();
    }
    return static_cast<std::size_t>(count);
}

void TarReader::fail() const {
    if (source_failure_) {
        std::rethrow_exception(source_failure_);
    }
    throw Error(ErrorKind::Damaged, fmt::format("it is not a valid tar archive: {}",
                                                text_of(archive_error_string(reader_.get()))));
}

}  // namespace graft
