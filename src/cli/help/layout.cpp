#include "cli/help/layout.hpp"

#include <fmt/core.h>

#include "support/text/strings.hpp"

namespace graft {

std::string wrap_help(std::string_view text, std::size_t column) {
    constexpr std::size_t kWidth = 80;
    Strings lines;
    for (const std::string& word : split_fields(text)) {
        if (lines.empty() || lines.back().size() + 1 + word.size() > kWidth) {
            lines.push_back(std::string(column, ' ') + word);
        } else {
            lines.back() += " " + word;
        }
    }
    return join(lines, "\n") + "\n";
}

std::string help_entry(std::string_view term, std::string_view meaning, std::size_t column) {
    constexpr std::size_t kGap = 2;
    const std::string head = fmt::format("  {}", term);
    std::string body = wrap_help(meaning, column);
    return head.size() + kGap > column ? fmt::format("{}\n{}", head, body)
                                       : body.replace(0, head.size(), head);
}

std::string help_section(std::string_view title, std::string_view entries) {
    return entries.empty() ? "" : fmt::format("\n{}:\n{}", title, entries);
}

}  // namespace graft
