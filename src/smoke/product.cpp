#include "smoke/product.hpp"

#include <bit>
#include <numeric>

namespace graft::smoke {
namespace {

/// A half holds whole numbers up to 2048 exactly. That is over 20 standard deviations of a sum of
/// 2048 products of these elements.
std::vector<std::int16_t> random_matrix(std::size_t size, Noise noise) {
    std::vector<std::int16_t> elements(size * size);
    for (std::size_t i = 0; i < elements.size(); ++i) {
        elements[i] = static_cast<std::int16_t>(static_cast<int>(noise(i) % 5) - 2);
    }
    return elements;
}

Word float_bits(int value) {
    return std::bit_cast<Word>(static_cast<float>(value));
}

/// The value must be one that a half holds exactly.
Word half_bits(int value) {
    constexpr Word kDifferenceOfBiases = Word{127 - 15} << 10U;
    const Word bits = float_bits(value);
    const Word sign = (bits >> 16U) & 0x8000U;
    return value == 0 ? 0 : sign | (((bits & 0x7fff'ffffU) >> 13U) - kDifferenceOfBiases);
}

}  // namespace

Product::Product(const Gpu& gpu, const std::string& name, Type type, Word seed, Findings& findings)
    : gpu_(&gpu),
      type_(type),
      size_(findings.memory >= 1024 * kMiB ? 2048 : 128),
      repeats_(launches_in_sample(findings)),
      staging_(gpu, word_count(), findings),
      host_a_(random_matrix(size_, Noise(seed, 7))),
      host_b_(random_matrix(size_, Noise(seed, 8))),
      host_c_(random_matrix(size_, Noise(seed, 9))) {
    staging_.begin(name);
    a_ = upload(host_a_);
    b_ = upload(host_b_);
    c_ = upload(host_c_);
}

std::size_t Product::word_count() const {
    return size_ * size_ / (type_ == Type::Half ? 2 : 1);
}

template <typename Elements>
Word Product::word_at(std::size_t index, const Elements& element) const {
    return type_ == Type::Half
               ? half_bits(element(2 * index)) | (half_bits(element(2 * index + 1)) << 16U)
               : float_bits(element(index));
}

Opaque Product::upload(const Matrix& matrix) const {
    Opaque memory = gpu_->allocate(word_count() * sizeof(Word));
    staging_.upload(memory, word_count(), [&](std::size_t index) {
        return word_at(index, [&](std::size_t i) { return matrix[i]; });
    });
    return memory;
}

Measurement Product::measure(const std::function<void(float)>& multiply) const {
    // The product is added once, and then taken away and added again in turn. So the numbers stay
    // small, and a single wrong launch still shows at the end.
    static_assert((kWarmUps + kSamples) % 2 == 0);
    float alpha = 1;
    multiply(alpha);
    const auto n = static_cast<double>(size_);
    const Measurement speed = time_work(*gpu_, repeats_ * 2 * n * n * n / 1e12, [&] {
        for (Word i = 0; i < repeats_; ++i) {
            alpha = -alpha;
            multiply(alpha);
        }
    });
    // No sum is a negative zero, since c starts without one. So the bits can be compared.
    staging_.verify(c_, word_count(), [&](std::size_t index) {
        return word_at(index, [&](std::size_t i) {
            const std::span column = std::span(host_a_).subspan(i % size_ * size_, size_);
            return std::inner_product(column.begin(), column.end(), &host_b_[i / size_ * size_],
                                      int{host_c_[i]});
        });
    });
    return speed;
}

}  // namespace graft::smoke
