#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "support/stream.hpp"

namespace graft {

/// The one way to read files from a layer that is not unpacked. A file is named by its position
/// among the members of the layer's tar, which an index records.
class LayerReader {
public:
    using Visitor = std::function<void(std::uint32_t position, Source& content)>;

    explicit LayerReader(Opener open_tar) : open_tar_(std::move(open_tar)) {}

    /// Visits the files at `positions`, which must ascend, and skips any that the layer lacks. Each
    /// call reads the whole layer, and the contents are verified only once the call has returned.
    void read(std::span<const std::uint32_t> positions, const Visitor& visit) const;

private:
    Opener open_tar_;
};

}  // namespace graft
