#include "layers/codec/libarchive_stream.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "support/error.hpp"
#include "support/threads/cancel.hpp"

namespace graft {

LibarchiveStream::LibarchiveStream(Source& input, void (*configure)(archive*), std::string what)
    : input_(&input), what_(std::move(what)), reader_(archive_read_new()) {
    configure(reader_.get());
    const auto on_read = [](archive* /*reader*/, void* context, const void** block) -> la_ssize_t {
        auto* self = static_cast<LibarchiveStream*>(context);
        try {
            const std::string_view bytes = self->input_->lend(self->buffer_);
            *block = bytes.data();
            return static_cast<la_ssize_t>(bytes.size());
        } catch (...) {  // an exception must not unwind through C
            self->input_failure_ = std::current_exception();
            return ARCHIVE_FATAL;
        }
    };
    if (archive_read_open(reader_.get(), this, nullptr, on_read, nullptr) != ARCHIVE_OK) {
        fail();
    }
}

void LibarchiveStream::release(archive* reader) {
    archive_read_free(reader);
}

archive_entry* LibarchiveStream::next_header() {
    throw_if_cancelled();
    unread_ = {};
    archive_entry* header = nullptr;
    const int result = archive_read_next_header(reader_.get(), &header);
    if (result == ARCHIVE_EOF && !input_failure_) {
        return nullptr;
    }
    // graft stays in the C locale, where libarchive warns that it cannot convert a non-ASCII name
    // and keeps its bytes. That is what we want: in a UTF-8 locale it would normalise them.
    const bool unconverted_name = result == ARCHIVE_WARN && archive_errno(reader_.get()) == EILSEQ;
    if (result != ARCHIVE_OK && !unconverted_name) {
        fail();
    }
    is_sparse_ = archive_entry_sparse_count(header) > 0;
    return header;
}

std::uint64_t LibarchiveStream::position() const {
    return static_cast<std::uint64_t>(archive_filter_bytes(reader_.get(), 0));
}

bool LibarchiveStream::header_had_bytes() const {
    return archive_filter_bytes(reader_.get(), 0) > archive_read_header_position(reader_.get());
}

std::string_view LibarchiveStream::lend(std::span<char> spare) {
    if (is_sparse_) {  // only this call fills the holes
        const la_ssize_t count = archive_read_data(reader_.get(), spare.data(), spare.size());
        if (count < 0 || input_failure_) {
            fail();
        }
        return {spare.data(), static_cast<std::size_t>(count)};
    }
    for (int result = ARCHIVE_OK; unread_.empty() && result != ARCHIVE_EOF;) {
        const void* block = nullptr;
        std::size_t size = 0;
        la_int64_t offset = 0;
        result = archive_read_data_block(reader_.get(), &block, &size, &offset);
        if (result < ARCHIVE_OK || input_failure_) {
            fail();
        }
        unread_ = {static_cast<const char*>(block), size};
    }
    return take_front(unread_, spare.size());
}

void LibarchiveStream::fail() const {
    if (input_failure_) {
        std::rethrow_exception(input_failure_);
    }
    const char* reason = archive_error_string(reader_.get());
    throw Error::damaged("it is not {}: {}", what_, reason != nullptr ? reason : "it is cut short");
}

}  // namespace graft
