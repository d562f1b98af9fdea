#pragma once

#include <condition_variable>
#include <list>

#include "store/lazy/lazy_layer.hpp"

namespace graft {

/// The spans that were decoded last. The kernel asks for an eighth of a span at a time, and
/// decoding one takes 3 ms. Safe to use from several threads.
class SpanMemory : NonMovable {
public:
    using Span = std::shared_ptr<const std::string>;

    /// Returns null unless the span is here.
    Span find(LazyLayer& layer, std::size_t span);
    /// Reads the span if nobody has, or waits for the thread that is reading it.
    Span get(LazyLayer& layer, std::size_t span);

private:
    using Key = std::pair<const LazyLayer*, std::size_t>;

    /// The caller holds the mutex.
    Span touch(const Key& key);

    std::mutex mutex_;
    std::condition_variable read_ended_;
    std::set<Key> reading_;
    /// The most recently used span comes first.
    std::list<std::pair<Key, Span>> spans_;
    std::size_t size_ = 0;
};

}  // namespace graft
