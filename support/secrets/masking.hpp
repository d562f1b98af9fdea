#pragma once

#include <set>
#include <string>
#include <vector>

#include "support/stream.hpp"

namespace graft {

/// Text that must not be shown or stored.
class Secrets {
public:
    /// Also hides each of its lines, the password of a URL in it, and how JSON, XML, URLs and
    /// base64 spell it.
    void add(std::string_view secret);

    [[nodiscard]] std::string mask(std::string_view text) const;

private:
    friend class MaskingSink;

    /// Unless `is_whole`, it leaves in `text` an end that may be the start of a secret.
    [[nodiscard]] std::string consume(std::string_view& text, bool is_whole) const;

    void add_spelling(std::string spelling);
    [[nodiscard]] std::size_t longest_at_start_of(std::string_view text) const;

    std::set<std::string, std::less<>> spellings_;
    /// By the first two bytes of a spelling, so that most places in a text cost one look-up.
    std::vector<bool> may_start_ = std::vector<bool>(1U << 16U);
};

/// Masks a secret however the writes cut it.
class MaskingSink final : public Sink {
public:
    MaskingSink(const Secrets& secrets, Sink& next) : secrets_(&secrets), next_(&next) {}

    void write(std::string_view bytes) override;
    /// Passes on what was held back.
    void finish();

private:
    const Secrets* secrets_;
    Sink* next_;
    std::string held_;
};

}  // namespace graft
