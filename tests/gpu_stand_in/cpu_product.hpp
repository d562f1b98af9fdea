#pragma once

#include <cstddef>
#include <cstdint>

// The general matrix product of BLAS, on the CPU.
namespace stand_in {

/// The numbers are those of hipBLAS and HIP.
enum Operation : std::uint8_t { None = 111, Transpose = 112 };
enum DataType : std::uint8_t { Real32 = 0, Real16 = 2 };

/// The elements are stored by columns, which lie `stride` apart.
struct Layout {
    int type = Real32;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t stride = 0;

    [[nodiscard]] std::size_t bytes() const {
        return static_cast<std::size_t>(((columns - 1) * stride + rows) * (type == Real16 ? 2 : 4));
    }
};

struct Matrix {
    void* data = nullptr;
    Layout layout;
    int operation = None;

    [[nodiscard]] std::int64_t rows() const {
        return operation == None ? layout.rows : layout.columns;
    }
    [[nodiscard]] std::int64_t columns() const {
        return operation == None ? layout.columns : layout.rows;
    }
};

/// Computes `d = alpha * a * b + beta * c`, or returns false if the matrices do not fit.
bool multiply(float alpha, const Matrix& a, const Matrix& b, float beta, const Matrix& c,
              const Matrix& d);

}  // namespace stand_in
