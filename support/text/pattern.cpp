#include "support/text/pattern.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {

Pattern::Pattern(const std::string& text) : expression_(std::make_shared<RE2>(text, RE2::Quiet)) {
    if (!expression_->ok()) {
        throw Error::bad_input("'{}' is not a regular expression: {}", text, expression_->error())
            .with_hint("the syntax is RE2's, with no look-around or back-references");
    }
}

std::optional<std::string> Pattern::last_match(std::string_view text) const {
    const re2::StringPiece subject(text.data(), text.size());
    const int count = std::min(expression_->NumberOfCapturingGroups(), 1) + 1;
    std::array<re2::StringPiece, 2> groups;
    std::optional<std::string> last;
    for (std::size_t start = 0;
         start < text.size() &&
         expression_->Match(subject, start, text.size(), RE2::UNANCHORED, groups.data(), count);) {
        const re2::StringPiece& wanted = groups.at(static_cast<std::size_t>(count - 1));
        last.emplace(wanted.begin(), wanted.end());
        start = std::max(
            start + 1, static_cast<std::size_t>(groups[0].data() - text.data()) + groups[0].size());
    }
    return last;
}

std::string Pattern::replace_first(std::string text, std::string_view by) const {
    RE2::Replace(&text, *expression_, graft::replace_all(by, "\\", "\\\\"));
    return text;
}

std::string Pattern::replace_all(std::string text, std::string_view by) const {
    RE2::GlobalReplace(&text, *expression_, graft::replace_all(by, "\\", "\\\\"));
    return text;
}

std::string Pattern::escape(std::string_view text) {
    return RE2::QuoteMeta({text.data(), text.size()});
}

}  // namespace graft
