#pragma once

#include <memory>

#include "support/stream.hpp"

namespace graft {

/// Lets a decoder look at a source's bytes before it takes them.
class InputBuffer final : public Source {
public:
    explicit InputBuffer(SourcePtr source) : source_(std::move(source)) {}

    /// Returns at least `wanted` bytes, unless the source ends first.
    std::string_view peek(std::size_t wanted = 1);
    void consume(std::size_t count) { unread_.remove_prefix(count); }
    std::size_t read(std::span<char> buffer) override;
    [[nodiscard]] std::uint64_t received() const { return received_; }
    [[nodiscard]] std::uint64_t consumed() const { return received_ - unread_.size(); }

private:
    SourcePtr source_;
    std::unique_ptr<char[]> storage_ = std::make_unique_for_overwrite<char[]>(kBufferSize);
    std::string_view unread_;
    std::uint64_t received_ = 0;
};

[[noreturn]] void throw_cut_short();

}  // namespace graft
