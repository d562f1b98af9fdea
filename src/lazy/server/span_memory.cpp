#include "lazy/server/span_memory.hpp"

#include "support/threads/cancel.hpp"

namespace graft {

SpanMemory::Span SpanMemory::find(LazyLayer& layer, std::size_t span) {
    const std::scoped_lock lock(mutex_);
    return touch({&layer, span});
}

SpanMemory::Span SpanMemory::get(LazyLayer& layer, std::size_t span) {
    constexpr std::size_t kRoom = 72 * kMiB;
    const Key key(&layer, span);
    std::unique_lock lock(mutex_);
    while (!read_ended_.wait_for(lock, kWaitSlice, [&] { return !reading_.contains(key); })) {
        throw_if_cancelled();
    }
    if (Span found = touch(key)) {
        return found;
    }
    reading_.insert(key);
    lock.unlock();
    const auto end_reading = [&] {
        lock.lock();
        reading_.erase(key);
        read_ended_.notify_all();
    };
    Span read;
    try {
        read = std::make_shared<const std::string>(layer.read(span));
    } catch (...) {
        end_reading();
        throw;
    }
    end_reading();
    spans_.emplace_front(key, read);
    for (size_ += read->size(); size_ > kRoom; spans_.pop_back()) {
        size_ -= spans_.back().second->size();
    }
    return read;
}

SpanMemory::Span SpanMemory::touch(const Key& key) {
    const auto found = std::ranges::find(spans_, key, &std::pair<Key, Span>::first);
    if (found == spans_.end()) {
        return nullptr;
    }
    spans_.splice(spans_.begin(), spans_, found);
    return found->second;
}

}  // namespace graft
