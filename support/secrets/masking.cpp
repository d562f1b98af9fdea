#include "support/secrets/masking.hpp"

#include <algorithm>

#include "support/secrets/secret_text.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::size_t first_two(std::string_view text) {
    return std::size_t{static_cast<unsigned char>(text[0])} << 8U |
           static_cast<unsigned char>(text[1]);
}

/// Adds a secret's long runs of plain characters, which no escaping changes.
void add_plain_runs(std::string_view secret, Strings& forms) {
    while (!secret.empty()) {
        const std::string_view run = consume_word(secret, "_-");
        forms.emplace_back(run.size() < 2 * kShortestSecret ? "" : run);
        secret.remove_prefix(run.empty() ? 1 : 0);
    }
}

/// Adds the lines into which base64(1) wraps a secret.
void add_base64_lines(std::string_view secret, Strings& forms) {
    constexpr std::size_t kLineLength = 76;
    const std::string whole = to_base64(secret.substr(0, secret.size() / 3 * 3));
    for (std::size_t start = 0; start + kShortestSecret <= whole.size(); start += kLineLength) {
        forms.push_back(whole.substr(start, kLineLength));
    }
}

}  // namespace

void Secrets::add(std::string_view secret) {
    constexpr std::size_t kShortestLine = 4;  // or a JSON key file would hide every brace
    secret = trim(secret);
    Strings forms = escaped_spellings(secret);
    forms.push_back(to_base64(secret));
    for (const std::string_view line : split_lines(secret)) {
        forms.emplace_back(trim(line).size() < kShortestLine ? "" : trim(line));
    }
    add_plain_runs(secret, forms);
    add_base64_lines(secret, forms);
    append(forms, base64_spellings(secret));
    for (std::string& form : forms) {
        add_spelling(std::move(form));
    }
    for (const UrlSecret& found : find_url_secrets(secret)) {
        add(found.secret.size() < kShortestSecret ? found.login : found.secret);
        add(found.secret.size() < kShortestSecret ? "" : percent_decode(found.secret));
    }
}

void Secrets::add_spelling(std::string spelling) {
    if (spelling.empty()) {
        return;
    }
    const auto first = static_cast<std::ptrdiff_t>(first_two(spelling + '\0'));
    const unsigned count = spelling.size() == 1 ? 256 : 1;  // any byte may follow a single one
    std::fill_n(may_start_.begin() + first, count, true);
    spellings_.insert(std::move(spelling));
}

/// The last spelling that sorts no later than the text is either the answer, or shares with the
/// text all that the answer can be.
std::size_t Secrets::longest_at_start_of(std::string_view text) const {
    for (auto later = spellings_.upper_bound(text); later != spellings_.begin();
         later = spellings_.upper_bound(text)) {
        const std::string& spelling = *std::prev(later);
        if (text.starts_with(spelling)) {
            return spelling.size();
        }
        text = {text.begin(), std::ranges::mismatch(text, spelling).in1};
    }
    return 0;
}

std::string Secrets::mask(std::string_view text) const {
    return consume(text, true);
}

std::string Secrets::consume(std::string_view& text, bool is_whole) const {
    std::string masked;
    while (true) {
        std::size_t plain = 0;
        while (plain + 1 < text.size() && !may_start_[first_two(text.substr(plain))]) {
            ++plain;
        }
        masked += take_front(text, plain);
        const auto longer = is_whole ? spellings_.end() : spellings_.upper_bound(text);
        if (text.empty() || (longer != spellings_.end() && longer->starts_with(text))) {
            return masked;
        }
        const std::size_t size = longest_at_start_of(text);
        masked += size > 0 ? kMask : text.substr(0, 1);
        text.remove_prefix(std::max<std::size_t>(size, 1));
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
