#include "smoke/blas.hpp"

#include "smoke/bind.hpp"
#include "smoke/blas_api.hpp"
#include "smoke/product.hpp"

namespace graft::smoke {
namespace {

constexpr float kBeta = 1;

/// A product of halves that is summed in floats, as in torch's linear layers.
class Hipblaslt {
public:
    Hipblaslt(const std::string& path, Findings& findings) : findings_(&findings) {
        bind(calls_, path, true, findings);
    }

    void prepare(const Gpu& gpu, const Product& product) {
        require(calls_.create(&handle_), "start");
        if (int version = 0; calls_.version(handle_, &version) == 0) {
            findings_->hipblaslt_version.set(std::to_string(version / 100'000) + "." +
                                             std::to_string(version / 100 % 1000) + "." +
                                             std::to_string(version % 100));
        }
        const auto n = static_cast<std::uint64_t>(product.size());
        require(calls_.create_layout(&layout_, Calls::kHalf, n, n, product.size()),
                "describe a matrix");
        require(calls_.create_product(&description_, Calls::kComputeInFloat, Calls::kFloat),
                "describe the product");
        require(calls_.set_in_product(description_, Calls::kOperationOfA, &kTransposed,
                                      sizeof(kTransposed)),
                "describe the product");
        choose_kernel(8 * n * n);
        workspace_ = choice_.workspace_bytes > 0 ? gpu.allocate(choice_.workspace_bytes) : nullptr;
    }

    void multiply(const Product& product, float alpha) const {
        require(calls_.multiply(handle_, description_, &alpha, product.a(), layout_, product.b(),
                                layout_, &kBeta, product.c(), layout_, product.c(), layout_,
                                &choice_.algorithm, workspace_, choice_.workspace_bytes, nullptr),
                "multiply");
    }

private:
    using Calls = HipblasltCalls;

    void choose_kernel(std::uint64_t largest_workspace) {
        Opaque preference = nullptr;
        require(calls_.create_preference(&preference), "describe the workspace");
        require(calls_.set_in_preference(preference, Calls::kLargestWorkspace, &largest_workspace,
                                         sizeof(largest_workspace)),
                "describe the workspace");
        int found = 0;
        const int status = calls_.choose(handle_, description_, layout_, layout_, layout_, layout_,
                                         preference, 1, &choice_, &found);
        if (status == 0 && found > 0 && choice_.status == 0) {
            return;
        }
        const std::string architecture = findings_->architecture.str();
        const std::string problem = "hipBLASLt has no kernel for " + architecture + " (status " +
                                    std::to_string(status) + ")";
        if (architecture == "gfx90a" || architecture.starts_with("gfx94") ||
            architecture.starts_with("gfx95")) {
            findings_->fail(Verdict::Fault, problem);
        }
        warn(problem);
        findings_->fail(Verdict::Passed, "");
    }

    void require(int status, const char* action) const {
        if (status != 0) {
            findings_->fail(Verdict::Fault, std::string("hipBLASLt cannot ") + action +
                                                ": status " + std::to_string(status));
        }
    }

    Calls calls_{};
    Findings* findings_;
    Opaque handle_ = nullptr;
    Opaque layout_ = nullptr;
    Opaque description_ = nullptr;
    Calls::Choice choice_{};
    Opaque workspace_ = nullptr;
};

}  // namespace

void try_rocblas(const Gpu& gpu, const std::string& path, std::uint32_t seed, Findings& findings) {
    RocblasCalls calls{};
    bind(calls, path, true, findings);
    if (std::array<char, 256> text{}; calls.version(text.data(), text.size()) == 0) {
        findings.rocblas_version.set(text.data());
    }
    const auto require = [&](int status, const char* action) {
        if (status != 0) {
            findings.fail(Verdict::Fault, std::string("rocBLAS cannot ") + action + ": " +
                                              calls.error_name(status));
        }
    };
    const Product product(gpu, "rocBLAS", Product::Type::Float, seed, findings);
    Opaque handle = nullptr;
    require(calls.create(&handle), "start");
    const int n = product.size();
    findings.measurement(Metric::Rocblas) = product.measure([&](float alpha) {
        require(calls.multiply(handle, kTransposed, kAsItIs, n, n, n, &alpha, product.a(), n,
                               product.b(), n, &kBeta, product.c(), n),
                "multiply");
    });
}

void try_hipblaslt(const Gpu& gpu, const std::string& path, std::uint32_t seed,
                   Findings& findings) {
    Hipblaslt library(path, findings);
    const Product product(gpu, "hipBLASLt", Product::Type::Half, seed, findings);
    library.prepare(gpu, product);
    findings.measurement(Metric::Hipblaslt) =
        product.measure([&](float alpha) { library.multiply(product, alpha); });
}

}  // namespace graft::smoke
