#include "audit/formats/file_part.hpp"

#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/threads/cancel.hpp"

namespace graft {

FilePart FilePart::of(std::string bytes) {
    const auto kept = std::make_shared<const std::string>(std::move(bytes));
    return {kept->size(),
            [kept](Extent extent) { return kept->substr(extent.offset, extent.size); }};
}

FilePart FilePart::part(std::uint64_t offset, std::uint64_t size) const {
    if (offset > extent_.size || size > extent_.size - offset) {
        throw Error::bad_input("it is cut off: {} bytes at offset {} lie beyond its {}", size,
                               offset, extent_.size);
    }
    FilePart inner = *this;
    inner.extent_ = {.offset = extent_.offset + offset, .size = size};
    return inner;
}

FilePart FilePart::from(std::uint64_t offset) const {
    return part(offset, size() - std::min(offset, size()));
}

std::string FilePart::bytes() const {
    throw_if_cancelled();
    require_size_within(size(), 128 * kMiB, "a table");
    return reader_(extent_);
}

std::string FilePart::first(std::uint64_t count) const {
    return part(0, std::min(count, size())).bytes();
}

std::string FilePart::text() const {
    for (const std::uint64_t count : {kKiB / 4, 64 * kKiB}) {
        if (const std::string start = first(count); start.find('\0') != std::string::npos) {
            return start.substr(0, start.find('\0'));
        }
    }
    throw Error::bad_input("a name has no end");
}

}  // namespace graft
