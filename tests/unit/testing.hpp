#pragma once

// Debian 12 has Catch2 version 2, and Ubuntu 24.04 has version 3.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <algorithm>
#include <string>

#include "support/error.hpp"
#include "support/stream.hpp"

namespace graft::testing {

/// Gives at most `step` bytes a read, to put a buffer's edge at every position.
class Trickle final : public Source {
public:
    Trickle(std::string bytes, std::size_t step) : bytes_(std::move(bytes)), step_(step) {}

    std::size_t read(std::span<char> buffer) override {
        return bytes_.read(buffer.first(std::min(buffer.size(), step_)));
    }

private:
    StringSource bytes_;
    std::size_t step_;
};

/// The message of the Error that `work` throws; empty if it throws none.
template <typename Work>
std::string error_of(const Work& work) {
    try {
        work();
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

}  // namespace graft::testing
