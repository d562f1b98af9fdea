#include "support/masking.hpp"

#include <algorithm>

#include "support/encoding.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

std::string json_spelling(std::string_view text, bool ascii_only) {
    const std::string quoted = Json(text).dump(-1, ' ', ascii_only, Json::error_handler_t::replace);
    return quoted.substr(1, quoted.size() - 2);
}

/// Shorter parts would hide text that has nothing to do with it.
constexpr std::size_t kShortestPart = 8;

/// However its other characters are escaped, these stay as they are.
void add_plain_runs(std::string_view secret, std::vector<std::string>& forms) {
    while (!secret.empty()) {
        const std::string_view run = consume_word(secret, "_-");
        forms.emplace_back(run.size() < 2 * kShortestPart ? "" : run);
        secret.remove_prefix(run.empty() ? 1 : 0);
    }
}

/// As it is spelled inside longer text, such as USER:SECRET, and in the lines of base64(1).
void add_base64_parts(std::string_view secret, std::vector<std::string>& forms) {
    constexpr std::size_t kLineLength = 76;
    for (std::size_t skip = 0; skip < 3 && skip + kShortestPart <= secret.size(); ++skip) {
        forms.push_back(to_base64(secret.substr(skip, (secret.size() - skip) / 3 * 3)));
    }
    const std::string whole = to_base64(secret.substr(0, secret.size() / 3 * 3));
    for (std::size_t start = 0; start + kShortestPart <= whole.size(); start += kLineLength) {
        forms.push_back(whole.substr(start, kLineLength));
    }
}

}  // namespace

void Secrets::add(std::string_view secret) {
    constexpr std::size_t kShortestLine = 4;  // or a JSON key file would hide every brace
    secret = trim(secret);
    std::vector<std::string> forms{std::string(secret),         json_spelling(secret, false),
                                   json_spelling(secret, true), escape_markup(secret),
                                   percent_encode(secret),      to_base64(secret)};
    for (const std::string_view line : split_lines(secret)) {
        forms.emplace_back(trim(line).size() < kShortestLine ? "" : trim(line));
    }
    add_plain_runs(secret, forms);
    add_base64_parts(secret, forms);
    for (std::string& form : forms) {
        if (!form.empty() && std::ranges::count(spellings_, form) == 0) {
            first_bytes_ += form.front();
            spellings_.push_back(std::move(form));
        }
    }
    std::ranges::sort(spellings_, std::greater(), &std::string::size);
}

std::string Secrets::mask(std::string_view text) const {
    return consume(text, true);
}

std::string Secrets::consume(std::string_view& text, bool is_whole) const {
    std::string masked;
    while (true) {
        const std::string_view plain = text.substr(0, text.find_first_of(first_bytes_));
        masked += plain;
        text.remove_prefix(plain.size());
        const auto found = std::ranges::find_if(spellings_, [&](const std::string& spelling) {
            return text.starts_with(spelling) || (!is_whole && spelling.starts_with(text));
        });
        const bool is_secret = found != spellings_.end();
        if (text.empty() || (is_secret && found->size() > text.size())) {
            return masked;
        }
        masked += is_secret ? "***" : text.substr(0, 1);
        text.remove_prefix(is_secret ? found->size() : 1);
    }
}

void MaskingSink::write(std::string_view bytes) {
    std::string_view rest = held_.append(bytes);
    const std::string masked = secrets_->consume(rest, false);
    held_.erase(0, held_.size() - rest.size());
    if (!masked.empty()) {
        next_->write(masked);
    }
}

void MaskingSink::finish() {
    if (!held_.empty()) {
        next_->write(secrets_->mask(std::exchange(held_, {})));
    }
}

}  // namespace graft
