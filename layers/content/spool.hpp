#pragma once

#include <functional>

#include "layers/content/content.hpp"
#include "support/os/atomic_file.hpp"

namespace graft {

/// Holds contents end to end in a nameless file, to be read later and in any order.
class Spool {
public:
    explicit Spool(const fs::path& scratch) : Spool(TempPath(scratch)) {}

    /// The result outlives this object.
    Content add(Source& content);
    Content add(const std::function<void(Sink&)>& write);

private:
    explicit Spool(const TempPath& name);

    Fd file_;
    SparseSink writer_;
    std::shared_ptr<const ContentOrigin> reader_;
    std::uint64_t size_ = 0;
};

}  // namespace graft
