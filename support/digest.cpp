#include "support/digest.hpp"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <array>

#include "support/error.hpp"
#include "support/json.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::size_t kDigestBytes = 32;

void require_openssl(int result) {
    if (result != 1) {
        throw Error::failed("OpenSSL cannot compute SHA-256");
    }
}

class VerifiedSource final : public Source {
public:
    VerifiedSource(SourcePtr source, Digest digest, std::uint64_t size, std::string what,
                   std::string hint)
        : source_(std::move(source)),
          digest_(std::move(digest)),
          size_(size),
          what_(std::move(what)),
          hint_(std::move(hint)) {}

    std::size_t read(std::span<char> buffer) override {
        if (complete_) {
            return 0;
        }
        const std::size_t count = source_->read(buffer);
        hash_.write({buffer.data(), count});
        seen_ += count;
        if (count == 0 || seen_ >= size_) {
            verify();
        }
        return count;
    }

private:
    void verify() {
        if (seen_ < size_) {
            fail(fmt::format("ends after {} of {} bytes", seen_, size_));
        }
        std::array<char, 1> surplus{};
        if (seen_ > size_ || source_->read(surplus) > 0) {
            fail(fmt::format("is longer than the expected {} bytes", size_));
        }
        if (const Digest actual = hash_.finish(); actual != digest_) {
            fail(fmt::format("does not match its digest: expected {}, got {}", digest_.str(),
                             actual.str()));
        }
        complete_ = true;
    }

    [[noreturn]] void fail(std::string_view problem) const {
        throw Error::damaged("{} {}", what_, problem).with_hint(hint_);
    }

    SourcePtr source_;
    Digest digest_;
    std::uint64_t size_;
    std::string what_;
    std::string hint_;
    Sha256 hash_;
    std::uint64_t seen_ = 0;
    bool complete_ = false;
};

}  // namespace

std::optional<Digest> Digest::try_parse(std::string_view text) {
    if (consume_prefix(text, "sha256:") && text.size() == 2 * kDigestBytes && is_lower_hex(text)) {
        return Digest(std::string(text));
    }
    return std::nullopt;
}

Digest Digest::parse(std::string_view text) {
    if (auto digest = try_parse(text)) {
        return *std::move(digest);
    }
    throw Error::bad_input("'{}' is not a digest that graft can use", text)
        .with_hint("a digest is sha256: followed by 64 lower-case hex digits");
}

std::optional<Digest> Digest::try_parse_hex(std::string_view hex) {
    return try_parse("sha256:" + std::string(hex));
}

Digest Digest::of(std::string_view bytes) {
    Sha256 hash;
    hash.write(bytes);
    return hash.finish();
}

Digest Digest::of(Source& source) {
    Sha256 hash;
    copy_stream(source, hash);
    return hash.finish();
}

Digest Digest::of_copy(Source& source, Sink& copy) {
    Sha256 hash;
    CallbackSink both([&](std::string_view bytes) {
        hash.write(bytes);
        copy.write(bytes);
    });
    copy_stream(source, both);
    return hash.finish();
}

std::string Digest::raw() const {
    std::string bytes(kDigestBytes, '\0');
    require_openssl(OPENSSL_hexstr2buf_ex(as_unsigned(bytes.data()), bytes.size(), nullptr,
                                          hex_.c_str(), '\0'));
    return bytes;
}

// OpenSSL's newer interface cannot save a running state.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

Sha256::Sha256() : context_(std::make_unique<SHA256_CTX>()) {
    require_openssl(SHA256_Init(context_.get()));
}

Sha256::Sha256(std::string_view state, std::uint64_t length) : Sha256() {
    ByteReader fields(state);
    for (SHA_LONG& word : context_->h) {
        word = fields.little_endian<SHA_LONG>();
    }
    const std::uint64_t bits = (length - length % SHA256_CBLOCK) * 8;
    context_->Nl = static_cast<SHA_LONG>(bits);
    context_->Nh = static_cast<SHA_LONG>(bits >> 32U);
    write(fields.bytes(length % SHA256_CBLOCK));
}

Sha256::~Sha256() = default;

void Sha256::write(std::string_view bytes) {
    require_openssl(SHA256_Update(context_.get(), bytes.data(), bytes.size()));
}

std::string Sha256::state() const {
    std::string state;
    for (const SHA_LONG word : context_->h) {
        append_little_endian(state, word);
    }
    return state.append(reinterpret_cast<const char*>(std::data(context_->data)), context_->num);
}

Digest Sha256::finish() {
    std::string raw(kDigestBytes, '\0');
    require_openssl(SHA256_Final(as_unsigned(raw.data()), context_.get()));
    return Digest(to_hex(raw));
}

#pragma GCC diagnostic pop

SourcePtr verified(SourcePtr source, const Digest& digest, std::uint64_t size, std::string what,
                   std::string hint) {
    return std::make_unique<VerifiedSource>(std::move(source), digest, size, std::move(what),
                                            std::move(hint));
}

void from_json(const Json& json, Digest& digest) {
    digest = Digest::parse(json.get<std::string>());
}

void to_json(Json& json, const Digest& digest) {
    json = digest.str();
}

}  // namespace graft
