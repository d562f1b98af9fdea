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

class WholeFile final : public ContentOrigin {
public:
    explicit WholeFile(PinnedFile file) : file_(std::move(file)) {}

    [[nodiscard]] std::string identity(const Content& /*content*/) const override {
        return file_.digest.hex();
    }
    [[nodiscard]] SourcePtr open(const Content& content) const override {
        return verified(file_.file.open(), file_.digest, content.size, file_.name);
    }

private:
    PinnedFile file_;
};

}  // namespace

Content Content::of_file(PinnedFile file) {
    return {.size = file.file.size(), .origin = std::make_shared<WholeFile>(std::move(file))};
}

Content Content::of_bytes(std::string bytes) {
    return {.size = bytes.size(), .origin = std::make_shared<BytesInMemory>(std::move(bytes))};
}

SourcePtr Content::open() const {
    return origin ? origin->open(*this) : std::make_unique<StringSource>("");
}

}  // namespace graft
