#include "layers/change/content.hpp"

#include <fmt/core.h>

namespace graft {

Content Content::of_bytes(std::string bytes) {
    return {.size = bytes.size(),
            .identity = Digest::of(bytes).hex(),
            .open = string_opener(std::move(bytes))};
}

Content Content::of_file(fs::path path, std::uint64_t size, const Digest& digest) {
    return {.size = size, .identity = digest.hex(), .open = [path = std::move(path), size, digest] {
                return verified(InputFile(path).open(), digest, size, path.string(),
                                "it changed during the build; run the command again");
            }};
}

Content Content::of_zip_member(const ZipMember& member, const Digest& archive) {
    return {.size = member.size,
            .identity = fmt::format("{}+{}", archive.hex(), member.header_offset),
            .open = [member] { return member.open(); },
            .zipped = member};
}

}  // namespace graft
