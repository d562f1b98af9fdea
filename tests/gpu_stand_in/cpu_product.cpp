#include "cpu_product.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

namespace stand_in {
namespace {

float from_half(std::uint16_t bits) {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    const float size = exponent == 0
                           ? std::ldexp(static_cast<float>(fraction), -24)
                           : std::ldexp(static_cast<float>(1024 + fraction), exponent - 25);
    return bits >> 15 == 0 ? size : -size;
}

std::uint16_t to_half(float value) {
    const int exponent = std::max(std::ilogb(value), -14);
    const long steps = std::lrint(std::ldexp(std::abs(value), 10 - exponent));
    return static_cast<std::uint16_t>((std::signbit(value) ? 0x8000 : 0) + (exponent + 14L) * 1024 +
                                      steps);
}

bool is_valid(const Matrix& matrix) {
    return (matrix.operation == None || matrix.operation == Transpose) &&
           matrix.layout.stride >= matrix.layout.rows;
}

float element_of(const Matrix& matrix, std::int64_t row, std::int64_t column) {
    const std::int64_t stride = matrix.layout.stride;
    const std::int64_t i = matrix.operation == None ? row + column * stride : column + row * stride;
    return matrix.layout.type == Real16 ? from_half(static_cast<std::uint16_t*>(matrix.data)[i])
                                        : static_cast<float*>(matrix.data)[i];
}

void set_element(const Matrix& matrix, std::int64_t row, std::int64_t column, float value) {
    const std::int64_t i = row + column * matrix.layout.stride;
    if (matrix.layout.type == Real16) {
        static_cast<std::uint16_t*>(matrix.data)[i] = to_half(value);
    } else {
        static_cast<float*>(matrix.data)[i] = value;
    }
}

}  // namespace

bool multiply(float alpha, const Matrix& a, const Matrix& b, float beta, const Matrix& c,
              const Matrix& d) {
    if (!std::ranges::all_of(std::array{a, b, c, d}, is_valid) || a.columns() != b.rows() ||
        a.rows() != d.rows() || b.columns() != d.columns() || c.rows() != d.rows() ||
        c.columns() != d.columns()) {
        return false;
    }
    // The inputs are decoded once, since that costs more than the sums.
    std::vector<float> left;
    std::vector<float> right;
    left.reserve(static_cast<std::size_t>(a.rows() * a.columns()));
    right.reserve(static_cast<std::size_t>(b.rows() * b.columns()));
    for (std::int64_t i = 0; i < a.rows() * a.columns(); ++i) {
        left.push_back(element_of(a, i / a.columns(), i % a.columns()));
    }
    for (std::int64_t i = 0; i < b.rows() * b.columns(); ++i) {
        right.push_back(element_of(b, i % b.rows(), i / b.rows()));
    }
    const std::int64_t depth = a.columns();
    for (std::int64_t column = 0; column < d.columns(); ++column) {
        for (std::int64_t row = 0; row < d.rows(); ++row) {
            const auto first = left.begin() + row * depth;
            const float sum =
                std::inner_product(first, first + depth, right.begin() + column * depth, 0.0F);
            set_element(d, row, column, alpha * sum + beta * element_of(c, row, column));
        }
    }
    return true;
}

}  // namespace stand_in
