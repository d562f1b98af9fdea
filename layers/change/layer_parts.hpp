#pragma once

#include <vector>

#include "layers/change/change_set.hpp"

namespace graft {

/// Changing this size changes the digest of every image with a large wheel or archive.
inline constexpr std::uint64_t kLargeFile = 128 * kMiB;

/// Cuts a layer into at most `limit` that have the same effect in turn, so that they can be hashed,
/// sent and unpacked side by side.
///
/// Each file of at least `large` bytes gets a layer of its own, which stays the same for as long as
/// that file does. The other files fill layers of eight times that size. The first also has all
/// directories, links and whiteouts. While that makes too many, `large` is doubled.
std::vector<LayerMembers> cut_into_parts(const LayerMembers& members, std::size_t limit,
                                         std::uint64_t large = kLargeFile);

/// Cuts a large tree of sources into at most `limit` layers, so that an edit changes only one.
std::vector<LayerMembers> cut_for_edits(const LayerMembers& members, std::size_t limit);

}  // namespace graft
