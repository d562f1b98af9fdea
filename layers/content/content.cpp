#include "layers/content/content.hpp"

namespace graft {
namespace {

class BytesInMemory final : public ContentOrigin {
public:
    explicit BytesInMemory(std::string bytes) : bytes_(std::move(bytes)) {}

    [[nodiscard]] std::string identity(const Content& /*content*/) const override {
        return Digest::of(bytes_).hex();
    }
    [[nodiscard]] SourcePtr open(const Content& /*content*/) const override {
        return std::make_unique<StringSource>(bytes_);
    }

private:
    std::string bytes_;
};

}  // namespace

Content Content::of_bytes(std::string bytes) {
    return {.size = bytes.size(), .origin = std::make_shared<BytesInMemory>(std::move(bytes))};
}

SourcePtr Content::open() const {
    return origin ? origin->open(*this) : std::make_unique<StringSource>("");
}

}  // namespace graft
