#include "layers/codec/crc.hpp"

#include <isa-l/crc.h>
#include <isa-l/crc64.h>

#include "support/stream.hpp"

namespace graft {

std::uint32_t update_crc32(std::uint32_t crc, std::string_view bytes) {
    return crc32_gzip_refl(crc, as_unsigned(bytes.data()), bytes.size());
}

std::uint64_t update_crc64(std::uint64_t crc, std::string_view bytes) {
    return crc64_ecma_refl(crc, as_unsigned(bytes.data()), bytes.size());
}

}  // namespace graft
