#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "layers/files/entry.hpp"
#include "support/stream.hpp"

struct archive;

namespace graft {

struct TarMember {
    /// As the archive spells it, unchecked.
    std::string name;
    Entry entry;
};

/// Reads a tar stream. As a Source, it gives the content of the current member.
class TarReader final : public Source {
public:
    enum class Compression : std::uint8_t { None, XzOrBzip2 };

    explicit TarReader(Source& tar, Compression accepted = Compression::None);

    std::optional<TarMember> next();
    std::size_t read(std::span<char> buffer) override;

private:
    static void release(archive* reader);
    [[noreturn]] void fail() const;

    Source* tar_;
    std::vector<char> buffer_ = std::vector<char>(kBufferSize);
    std::exception_ptr source_failure_;
    Handle<archive, release> reader_;
};

}  // namespace graft
