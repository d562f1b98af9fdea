#pragma once

#include <array>
#include <cstdint>

#include "smoke/api.hpp"

// The calls of rocBLAS and hipBLASLt that make one product. A test holds them against the
// libraries' own headers. Matrices are stored by columns, and a status of zero is success.
namespace graft::smoke {

/// Both libraries number their operations as CBLAS does.
inline constexpr int kAsItIs = 111;
inline constexpr int kTransposed = 112;

struct RocblasCalls {
    int (*version)(char* text, std::size_t size);
    const char* (*error_name)(int status);
    int (*create)(Opaque* handle);
    int (*multiply)(Opaque handle, int operation_a, int operation_b, int m, int n, int k,
                    const float* alpha, Opaque a, int stride_a, Opaque b, int stride_b,
                    const float* beta, Opaque c, int stride_c);

    template <typename Visit>
    void for_each(const Visit& visit) {
        visit(version, "rocblas_get_version_string", "");
        visit(error_name, "rocblas_status_to_string", "");
        visit(create, "rocblas_create_handle", "");
        visit(multiply, "rocblas_sgemm", "");
    }
};

/// The constants are those of ROCm 6 and later.
struct HipblasltCalls {
    static constexpr int kFloat = 0;
    static constexpr int kHalf = 2;
    static constexpr int kComputeInFloat = 2;
    static constexpr int kOperationOfA = 0;
    static constexpr int kLargestWorkspace = 1;

    struct Choice {
        std::array<std::uint64_t, 3> algorithm;
        std::size_t workspace_bytes;
        int status;
        float waves;
        std::array<int, 4> reserved;
    };

    int (*create)(Opaque* handle);
    int (*version)(Opaque handle, int* version);
    int (*create_layout)(Opaque* layout, int type, std::uint64_t rows, std::uint64_t columns,
                         std::int64_t stride);
    int (*create_product)(Opaque* product, int compute_type, int scale_type);
    int (*set_in_product)(Opaque product, int attribute, const void* value, std::size_t size);
    int (*create_preference)(Opaque* preference);
    int (*set_in_preference)(Opaque preference, int attribute, const void* value, std::size_t size);
    int (*choose)(Opaque handle, Opaque product, Opaque layout_a, Opaque layout_b, Opaque layout_c,
                  Opaque layout_d, Opaque preference, int wanted, Choice* choices, int* found);
    int (*multiply)(Opaque handle, Opaque product, const void* alpha, Opaque a, Opaque layout_a,
                    Opaque b, Opaque layout_b, const void* beta, Opaque c, Opaque layout_c,
                    Opaque d, Opaque layout_d, const void* algorithm, Opaque workspace,
                    std::size_t workspace_bytes, Opaque stream);

    template <typename Visit>
    void for_each(const Visit& visit) {
        visit(create, "hipblasLtCreate", "");
        visit(version, "hipblasLtGetVersion", "");
        visit(create_layout, "hipblasLtMatrixLayoutCreate", "");
        visit(create_product, "hipblasLtMatmulDescCreate", "");
        visit(set_in_product, "hipblasLtMatmulDescSetAttribute", "");
        visit(create_preference, "hipblasLtMatmulPreferenceCreate", "");
        visit(set_in_preference, "hipblasLtMatmulPreferenceSetAttribute", "");
        visit(choose, "hipblasLtMatmulAlgoGetHeuristic", "");
        visit(multiply, "hipblasLtMatmul", "");
    }
};

}  // namespace graft::smoke
