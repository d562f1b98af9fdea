#pragma once

#include <string>
#include <vector>

#include "support/stream.hpp"

namespace graft {

/// Text that must not be shown or stored.
class Secrets {
public:
    /// Also hides each of its lines, and how JSON, XML, URLs and base64 spell it.
    void add(std::string_view secret);

    [[nodiscard]] std::string mask(std::string_view text) const;

private:
    friend class MaskingSink;

    /// Unless `is_whole`, it leaves in `text` an end that may be the start of a secret.
    [[nodiscard]] std::string consume(std::string_view& text, bool is_whole) const;

    /// Longest first.
    std::vector<std::string> spellings_;
    std::string first_bytes_;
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
