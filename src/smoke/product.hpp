#pragma once

#include <functional>
#include <vector>

#include "smoke/measuring.hpp"

namespace graft::smoke {

/// Square matrices on the current GPU, for a library to compute `c += alpha * transpose(a) * b`.
/// They hold small whole numbers, so the result is exact in whatever order it is added up.
class Product {
public:
    enum class Type : std::uint8_t { Float, Half };

    /// `name` is the library's, for the reason of any failure.
    Product(const Gpu& gpu, const std::string& name, Type type, Word seed, Findings& findings);

    [[nodiscard]] int size() const { return static_cast<int>(size_); }
    [[nodiscard]] Opaque a() const { return a_; }
    [[nodiscard]] Opaque b() const { return b_; }
    [[nodiscard]] Opaque c() const { return c_; }

    /// Times `multiply(alpha)` in TFLOP/s, and ends the worker unless every element of c is right.
    [[nodiscard]] Measurement measure(const std::function<void(float)>& multiply) const;

private:
    using Matrix = std::vector<std::int16_t>;

    [[nodiscard]] std::size_t word_count() const;
    /// Packs the elements that `element(position)` gives for one word of a matrix.
    template <typename Elements>
    [[nodiscard]] Word word_at(std::size_t index, const Elements& element) const;
    [[nodiscard]] Opaque upload(const Matrix& matrix) const;

    const Gpu* gpu_;
    Type type_;
    std::size_t size_;
    Word repeats_;
    Staging staging_;
    Matrix host_a_;
    Matrix host_b_;
    Matrix host_c_;
    Opaque a_ = nullptr;
    Opaque b_ = nullptr;
    Opaque c_ = nullptr;
};

}  // namespace graft::smoke
