#include "layers/codec/limits.hpp"

#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {

void require_sane_expansion(std::uint64_t compressed, std::uint64_t expanded) {
    constexpr std::uint64_t kAtAnyRatio = 16 * kGiB;
    constexpr std::uint64_t kMaxRatio = 200;
    require_size_within(expanded, kMaxContent, "its content");
    if (expanded > kAtAnyRatio && expanded / kMaxRatio > compressed) {
        throw Error::bad_input("{} of it expand to {}, like a compression bomb",
                               format_size(compressed), format_size(expanded))
            .with_hint("past 16 GiB, graft's limit is 200 times the compressed size");
    }
}

}  // namespace graft
