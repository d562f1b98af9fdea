#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "support/stream.hpp"

namespace graft {

using ContentVisitor = std::function<void(std::uint32_t position, Source& content)>;

/// The one way to read files from a layer that is not unpacked. A file is named by its position
/// among the members of the layer's tar, which an index records.
///
/// It visits the files at `positions`, which must ascend, and skips any that the layer lacks. The
/// contents may not have been verified until the call has returned.
using LayerReader =
    std::function<void(std::span<const std::uint32_t> positions, const ContentVisitor& visit)>;

/// Gives a reader that goes through the whole tar on each call.
LayerReader whole_tar_reader(Opener open_tar);

}  // namespace graft
