#include <fmt/core.h>

#include <algorithm>

#include "report/output/output.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// GitHub allows an issue 65,536 characters.
constexpr std::size_t kLongestDocument = 64'000;

bool is_markup(std::string_view text, std::size_t i) {
    const char before = i > 0 ? text[i - 1] : ' ';
    const char after = i + 1 < text.size() ? text[i + 1] : ' ';
    return contains("&<>|`*~\\$", text[i]) || (text[i] == '(' && before == ']') ||
           (text[i] == ':' && after == '/') || (text[i] == '.' && before == 'w') ||
           (text[i] == '_' && !(is_alphanumeric(before) && is_alphanumeric(after)));
}

/// Text with markup is set as code, where it mentions nobody and links to nothing.
std::string escape_markdown(std::string_view raw) {
    const std::string text = brief_cell(raw);
    std::string escaped;
    for (std::size_t i = 0; i < text.size(); ++i) {
        escaped += is_markup(text, i) ? fmt::format("&#{};", static_cast<int>(text[i]))
                                      : std::string(1, text[i]);
        escaped += text[i] == '@' && i > 0 && is_alphanumeric(text[i - 1]) &&
                           !text.substr(i).starts_with("@sha256:")
                       ? "<wbr>"
                       : "";  // no e-mail link
    }
    const bool is_plain = escaped == text && text.find_first_of("@#:") == std::string::npos;
    return is_plain ? text : fmt::format("<code>{}</code>", escaped);
}

std::string table_line(const Strings& cells, bool ends_in_link) {
    std::string line = "|";
    for (const std::string& cell : cells) {
        const bool is_link = ends_in_link && &cell == &cells.back() && is_word(cell, ":/.-_%");
        line += fmt::format(" {} |",
                            is_link ? fmt::format("[compare]({})", cell) : escape_markdown(cell));
    }
    return line + "\n";
}

std::string as_markdown(const Section& section, std::size_t room) {
    const std::string title = fmt::format("{} ({})", section.title, section.rows.size());
    std::string text = section.is_folded
                           ? fmt::format("\n<details><summary>{}</summary>\n\n", title)
                           : fmt::format("\n## {}\n\n", title);
    text += table_line(section.header, false) +
            table_line(Strings(section.header.size(), "---"), false);
    for (std::size_t i = 0; i < section.rows.size(); ++i) {
        const std::string line = table_line(section.rows[i], section.header.back() == "Compare");
        if (text.size() + line.size() > room) {
            text += fmt::format("\nAnd {} more, which the JSON has.\n", section.rows.size() - i);
            break;
        }
        text += line;
    }
    return text + (section.is_folded ? "\n</details>\n" : "");
}

}  // namespace

std::string markdown_page(std::string_view title, const Facts& facts,
                          const std::vector<Section>& sections) {
    std::string text = fmt::format("# {}\n\n", title);
    for (const auto& [name, value] : facts) {
        text += fmt::format("- **{}:** {}\n", name, escape_markdown(value));
    }
    // Each section may take half of what is left, so that a long one cannot crowd out the rest.
    for (const Section& section : sections) {
        constexpr std::size_t kRoomForHeadings = 4'000;
        const std::size_t left =
            kLongestDocument - std::min(text.size() + kRoomForHeadings, kLongestDocument);
        text += as_markdown(section, &section == &sections.back() ? left : left / 2);
    }
    return text;
}

std::string report_as_markdown(const Report& report) {
    return markdown_page(
        fmt::format("{}: {}", report.passed() ? "Passed" : "Failed", headline_of(report)),
        facts_of(report), sections_of(report));
}

}  // namespace graft
