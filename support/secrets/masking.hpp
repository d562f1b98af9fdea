#pragma once

#include <set>
#include <string>
#include <vector>

#include "support/stream.hpp"

namespace graft {

/// Text that must not be shown or stored.
class Secrets {
public:
    /// Hides the secret, its lines, any URL's password in it, and its escaped and base64 forms.
    void add(std::string_view secret);

    [[nodiscard]] std::string mask(std::string_view text) const;

private:
    friend class MaskingSink;

    /// Masks and removes `text`. Unless `is_whole`, an end that may start a secret stays there.
    [[nodiscard]] std::string consume(std::string_view& text, bool is_whole) const;

    void add_spelling(std::string spelling);
    [[nodiscard]] std::size_t longest_at_start_of(std::string_view text) const;

    std::set<std::string, std::less<>> spellings_;
    /// The index is a spelling's first two bytes, so most places in a text cost one look-up.
    std::vector<bool> may_start_ = std::vector<bool>(1U << 16U);
};

/// Masks secrets in a stream, even those that are split between writes.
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
