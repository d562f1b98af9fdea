#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "layers/files/entry.hpp"
#include "support/stream.hpp"
#include "support/types.hpp"

namespace graft {

/// Names one file or directory of one layer.
using NodeId = std::uint32_t;

/// The files of a single layer, whiteouts included, as the tree that overlayfs would be given.
class LayerFiles : NonMovable {
public:
    virtual ~LayerFiles() = default;

    [[nodiscard]] virtual NodeId root() const = 0;
    [[nodiscard]] virtual std::optional<NodeId> child(NodeId directory,
                                                      std::string_view name) const = 0;
    [[nodiscard]] virtual Strings names(NodeId directory) const = 0;
    [[nodiscard]] virtual Entry entry(NodeId node) const = 0;
    /// Hard links share this number. An index gives the file's position in the layer's tar.
    [[nodiscard]] virtual std::uint32_t content_of(NodeId file) const = 0;
    /// Reading a file may have to fetch the whole layer.
    [[nodiscard]] virtual std::string read(NodeId file) const = 0;
    /// Visits the time of each regular file, in any order.
    virtual void for_each_file_time(const std::function<void(UnixTime)>& visit) const;
};

/// The most that `LayerFiles::read` returns.
inline constexpr std::size_t kMaxReadableFile = 64 * kMiB;

}  // namespace graft
