#pragma once

#include <string>
#include <string_view>

namespace graft {

/// Returns what is needed of `history`, the output so far, to resume inflating at `bit` of the
/// first byte of `ahead`. That is its last 32 KiB with every byte zeroed that nothing refers to,
/// which compresses to an eighth, or nothing if no byte is needed.
///
/// Throws a `Damaged` error if the stream refers to more than `history` has.
std::string sparse_window(std::string_view history, std::string_view ahead, unsigned bit);

}  // namespace graft
