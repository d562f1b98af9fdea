#pragma once

#include <nlohmann/json_fwd.hpp>

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/stream.hpp"

struct SHA256state_st;  // NOLINT(readability-identifier-naming): the name is OpenSSL's

namespace graft {

/// A SHA-256 digest that is always well-formed, so its hex form is safe as a file name.
class Digest {
public:
    /// The default digest is all zeros, and matches no content.
    Digest() = default;
    /// Parses "sha256:<64 lower-case hex digits>", or throws.
    static Digest parse(std::string_view text);
    static std::optional<Digest> try_parse(std::string_view text);
    static std::optional<Digest> try_parse_hex(std::string_view hex);
    static Digest of(std::string_view bytes);
    static Digest of(Source& source);
    /// Copies a stream, and hashes it on the way.
    static Digest of_copy(Source& source, Sink& copy);

    [[nodiscard]] std::string str() const { return "sha256:" + hex_; }
    [[nodiscard]] const std::string& hex() const { return hex_; }
    /// The first twelve hex digits, for people.
    [[nodiscard]] std::string brief() const { return hex_.substr(0, 12); }
    /// The 32 bytes, not in hex.
    [[nodiscard]] std::string raw() const;

    auto operator<=>(const Digest&) const = default;

private:
    friend class Sha256;
    explicit Digest(std::string hex) : hex_(std::move(hex)) {}

    std::string hex_ = std::string(64, '0');
};

class Sha256 final : public Sink {
public:
    Sha256();
    /// Goes on from the `state` of a hash that had taken `length` bytes.
    Sha256(std::string_view state, std::uint64_t length);
    ~Sha256() override;

    void write(std::string_view bytes) override;
    /// The running value, and then the bytes of the block that is not yet full. Two states prove
    /// the bytes between them, just as a digest proves the whole.
    [[nodiscard]] std::string state() const;
    /// The hash cannot be used after this call.
    Digest finish();

private:
    std::unique_ptr<SHA256state_st> context_;
};

/// Gives exactly `size` bytes with the given digest, or throws a `Damaged` error that names `what`.
/// The last bytes are held back on a mismatch, so no reader ever sees wrong content whole.
SourcePtr verified(SourcePtr source, const Digest& digest, std::uint64_t size, std::string what,
                   std::string hint = {});

void from_json(const nlohmann::json& json, Digest& digest);
void to_json(nlohmann::json& json, const Digest& digest);

}  // namespace graft
