#include "tensile.hpp"

#include "gpu_stand_in/cpu_product.hpp"

namespace gpu_model {
namespace {

struct Sizes {
    std::uint32_t rows;
    std::uint32_t columns;
    std::uint32_t batches;
    std::uint32_t depth;
};

template <typename Value>
struct ForEachMatrix {
    Value d;
    Value c;
    Value a;
    Value b;
};

struct Strides {
    std::uint32_t column;
    std::uint32_t batch;
};

// Each kernel's metadata lists its arguments. These are the first of them, as of ROCm 7.2.
struct RocblasArguments {
    std::uint64_t elements_in_a;
    std::uint64_t elements_in_b;
    ForEachMatrix<Address> matrices;
    float alpha;
    float beta;
    ForEachMatrix<Strides> strides;
    Sizes sizes;
};

struct HipblasltArguments {
    std::uint32_t product_count;
    std::uint32_t tuning[3];
    Sizes sizes;
    ForEachMatrix<Address> matrices;
    ForEachMatrix<Strides> strides;
    float alpha;
    float beta;
};

template <typename Arguments>
bool multiply_with(const Device& device, const Arguments& given, stand_in::DataType type) {
    const auto matrix = [&](Address address, std::uint32_t rows, std::uint32_t columns,
                            Strides strides) {
        return stand_in::Matrix{
            .data = &device.at<char>(address),
            .layout = {.type = type, .rows = rows, .columns = columns, .stride = strides.column}};
    };
    const Sizes sizes = given.sizes;
    stand_in::Matrix a = matrix(given.matrices.a, sizes.depth, sizes.rows, given.strides.a);
    a.operation = stand_in::Transpose;
    return sizes.batches == 1 &&
           stand_in::multiply(given.alpha, a,
                              matrix(given.matrices.b, sizes.depth, sizes.columns, given.strides.b),
                              given.beta,
                              matrix(given.matrices.c, sizes.rows, sizes.columns, given.strides.c),
                              matrix(given.matrices.d, sizes.rows, sizes.columns, given.strides.d));
}

}  // namespace

bool run_tensile_kernel(const Device& device, const std::string& name, Address arguments) {
    // A name starts with the indices of the product, here with A transposed, and then its types.
    if (name.starts_with("Cijk_Alik_Bljk_SB_")) {
        return multiply_with(device, device.at<RocblasArguments>(arguments), stand_in::Real32);
    }
    if (name.starts_with("Cijk_Alik_Bljk_HHS_")) {
        return multiply_with(device, device.at<HipblasltArguments>(arguments), stand_in::Real16);
    }
    return false;
}

}  // namespace gpu_model
