#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "support/error.hpp"
#include "support/os/file.hpp"

namespace graft {

struct ZipFile {
    InputFile file;
    /// The name is for messages.
    std::string name;

    /// A broken zip is the user's to replace, so it counts as bad input.
    [[nodiscard]] Error damaged(std::string_view problem) const;
};

/// An entry of a zip file's central directory.
struct ZipMember {
    std::shared_ptr<const ZipFile> zip;
    /// The name is as the archive spells it, and is not checked.
    std::string name;
    bool deflated = false;
    std::uint32_t crc = 0;
    std::uint64_t size = 0;
    std::uint64_t stored_size = 0;
    std::uint64_t header_offset = 0;
    /// Unix file type and permissions; zero if the archive has none.
    std::uint32_t unix_mode = 0;

    [[nodiscard]] bool is_directory() const { return name.ends_with('/'); }

    /// The stream checks the content against its size and CRC.
    [[nodiscard]] SourcePtr open() const;
    [[nodiscard]] std::string read() const;

    /// Gives the stored bytes to `decode`, which must write the content to its sink. The content is
    /// checked on its way to `plain`.
    void decode_with(const std::function<void(Source& stored, Sink& content)>& decode,
                     Sink& plain) const;
};

}  // namespace graft
