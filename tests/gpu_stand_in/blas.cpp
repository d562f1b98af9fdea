// A rocBLAS and a hipBLASLt for tests alone, written from their headers. They multiply on the CPU,
// and refuse the arguments that the real ones are documented to refuse.
//
// STAND_IN_FAULT's places are "rocblas" and "hipblaslt". The latter also has the kind "decline",
// with which it offers no algorithm.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string_view>

#include "cpu_product.hpp"
#include "runtime.hpp"

namespace stand_in {
namespace {

bool multiply_on_gpu(float alpha, const Matrix& a, const Matrix& b, float beta, const Matrix& c,
                     const Matrix& d) {
    const auto is_on_gpu = [](const Matrix& matrix) {
        return is_on_current_gpu(matrix.data, matrix.layout.bytes());
    };
    return std::ranges::all_of(std::array{a, b, c, d}, is_on_gpu) &&
           multiply(alpha, a, b, beta, c, d);
}

template <typename Value>
int create(Value** handle, const Value& value) {
    static std::deque<Value> all;
    *handle = &all.emplace_back(value);
    return 0;
}

struct Handle {};

struct Description {
    std::array<std::int32_t, 2> operations{None, None};
};

struct Preference {
    std::uint64_t max_workspace_bytes = 0;
};

struct Algorithm {
    std::array<std::uint8_t, 16> data{};
    std::size_t max_workspace_bytes = 0;
};

struct HeuristicResult {
    Algorithm algo;
    std::size_t workspace_size = 0;
    int state = 0;
    float waves_count = 1;
    std::array<int, 4> reserved{};
};

constexpr int kRocblasInvalidHandle = 1;
constexpr int kRocblasInvalidSize = 4;
constexpr int kRocblasInternalError = 6;
constexpr int kHipblasNotInitialized = 1;
constexpr int kHipblasInvalidValue = 3;
constexpr int kHipblasExecutionFailed = 5;
constexpr int kHipblasNotSupported = 7;
constexpr int kCompute32F = 2;
constexpr std::uint8_t kOnlyAlgorithm = 42;

}  // namespace

extern "C" {

int rocblas_get_version_string(char* text, std::size_t size) {
    constexpr std::string_view kVersion = "4.3.0.stand-in";
    if (size <= kVersion.size()) {
        return kRocblasInvalidSize;
    }
    text[kVersion.copy(text, size)] = '\0';
    return 0;
}
const char* rocblas_status_to_string(int status) {
    return status == kRocblasInternalError ? "rocblas_status_internal_error"
                                           : "<undefined rocblas_status value>";
}
int rocblas_create_handle(Handle** handle) {
    return create(handle, {});
}
int rocblas_sgemm(const Handle* handle, int trans_a, int trans_b, int m, int n, int k,
                  const float* alpha, float* a, int lda, float* b, int ldb, const float* beta,
                  float* c, int ldc) {
    const auto matrix = [](float* data, int operation, int rows, int columns, int stride) {
        return Matrix{.data = data,
                      .layout = {.rows = operation == None ? rows : columns,
                                 .columns = operation == None ? columns : rows,
                                 .stride = stride},
                      .operation = operation};
    };
    const Matrix out = matrix(c, None, m, n, ldc);
    if (handle == nullptr) {
        return kRocblasInvalidHandle;
    }
    if (!multiply_on_gpu(*alpha, matrix(a, trans_a, m, k, lda), matrix(b, trans_b, k, n, ldb),
                         *beta, out, out)) {
        return kRocblasInvalidSize;
    }
    return conclude("rocblas", c, out.layout.bytes()) == 0 ? 0 : kRocblasInternalError;
}

int hipblasLtCreate(Handle** handle) {
    return create(handle, {});
}
int hipblasLtGetVersion(const Handle* handle, int* version) {
    *version = 1000;  // 0.10.0
    return handle == nullptr ? kHipblasNotInitialized : 0;
}
int hipblasLtMatrixLayoutCreate(Layout** layout, int type, std::int64_t rows, std::int64_t columns,
                                std::int64_t ld) {
    return type == Real32 || type == Real16
               ? create(layout, {.type = type, .rows = rows, .columns = columns, .stride = ld})
               : kHipblasNotSupported;
}
int hipblasLtMatmulDescCreate(Description** description, int compute_type, int scale_type) {
    return compute_type == kCompute32F && scale_type == Real32 ? create(description, {})
                                                               : kHipblasNotSupported;
}
/// The attributes TRANSA and TRANSB are 0 and 1.
int hipblasLtMatmulDescSetAttribute(Description* description, unsigned attribute, const void* value,
                                    std::size_t size) {
    if (attribute > 1 || size != sizeof(std::int32_t)) {
        return kHipblasInvalidValue;
    }
    std::memcpy(&description->operations.at(attribute), value, size);
    return 0;
}
int hipblasLtMatmulPreferenceCreate(Preference** preference) {
    return create(preference, {});
}
/// The attribute MAX_WORKSPACE_BYTES is 1.
int hipblasLtMatmulPreferenceSetAttribute(Preference* preference, int attribute, const void* value,
                                          std::size_t size) {
    if (attribute != 1 || size != sizeof(std::uint64_t)) {
        return kHipblasInvalidValue;
    }
    std::memcpy(&preference->max_workspace_bytes, value, size);
    return 0;
}
int hipblasLtMatmulAlgoGetHeuristic(const Handle* /*handle*/, const Description* /*description*/,
                                    const Layout* /*a*/, const Layout* /*b*/, const Layout* /*c*/,
                                    const Layout* /*d*/, const Preference* preference,
                                    int requested, HeuristicResult* results, int* returned) {
    if (requested <= 0) {
        return kHipblasInvalidValue;
    }
    if (injects("decline", "hipblaslt")) {
        return kHipblasNotSupported;
    }
    const std::size_t workspace = preference->max_workspace_bytes / 2;
    *results = {.algo = {.data = {kOnlyAlgorithm}, .max_workspace_bytes = workspace},
                .workspace_size = workspace};
    *returned = 1;
    return 0;
}
int hipblasLtMatmul(const Handle* handle, const Description* description, const float* alpha,
                    void* a, const Layout* a_layout, void* b, const Layout* b_layout,
                    const float* beta, void* c, const Layout* c_layout, void* d,
                    const Layout* d_layout, const Algorithm* algorithm, void* workspace,
                    std::size_t workspace_size, void* /*stream*/) {
    if (handle == nullptr) {
        return kHipblasNotInitialized;
    }
    const auto [trans_a, trans_b] = description->operations;
    if (algorithm->data[0] != kOnlyAlgorithm || workspace_size < algorithm->max_workspace_bytes ||
        (workspace_size > 0 && !is_on_current_gpu(workspace, workspace_size)) ||
        !multiply_on_gpu(*alpha, {.data = a, .layout = *a_layout, .operation = trans_a},
                         {.data = b, .layout = *b_layout, .operation = trans_b}, *beta,
                         {.data = c, .layout = *c_layout}, {.data = d, .layout = *d_layout})) {
        return kHipblasInvalidValue;
    }
    return conclude("hipblaslt", d, d_layout->bytes()) == 0 ? 0 : kHipblasExecutionFailed;
}
}

}  // namespace stand_in
