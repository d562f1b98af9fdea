#include "audit/binary.hpp"
#include "audit/formats/loader_cache.hpp"
#include "audit/formats/offload_bundles.hpp"
#include "harness.hpp"

namespace graft::fuzz {

void binaries(const std::string& input) {
    const FilePart file = FilePart::of(input);
    const Binary binary(ImagePath::parse("/liba.so"), file);
    const auto read_all_parts = [&] {
        static_cast<void>(binary.symbols().defines({.name = "a"}));
        static_cast<void>(binary.bundles());
        static_cast<void>(binary.kpack());
        static_cast<void>(binary.named_targets());
    };
    require(accepts(read_all_parts), "a malformed binary is a finding, and no error");
    accepts([&] { read_offload_bundles(file); });
    accepts([&] { read_kpack(file); });
    accepts([&] { KpackReference::read(file); });
    accepts([&] { read_loader_cache(file); });
}

}  // namespace graft::fuzz
