#include <fmt/core.h>

#include <algorithm>

#include "report/output/output.hpp"
#include "support/http/url.hpp"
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

/// A link that shows only its address goes by the name of its column or fact.
std::string markdown_text(const Text& text, std::string_view name) {
    if (!is_word(text.link, ":/.-_%~@")) {
        return escape_markdown(text.text);
    }
    const std::string shown = text.text == text.link && Url::is_http(text.link)
                                  ? to_lower(name)
                                  : escape_markdown(text.text);
    return fmt::format("[{}]({})", replace_all(replace_all(shown, "[", "&#91;"), "]", "&#93;"),
                       text.link);
}

std::string table_line(const TextRow& row, const Strings& header) {
    std::string line = "|";
    for (std::size_t i = 0; i < row.size(); ++i) {
        line += fmt::format(" {} |", markdown_text(row[i], header[i]));
    }
    return line + "\n";
}

std::string fact_list(const Facts& facts) {
    std::string text;
    for (const auto& [name, value] : facts) {
        text += fmt::format("- **{}:** {}\n", name, markdown_text(value, name));
    }
    return text;
}

/// The fence is longer than any in the text, so nothing in it can close the block.
std::string code_block(const std::string& text) {
    std::string fence = "```";
    while (contains(text, fence)) {
        fence += '`';
    }
    return text.empty() ? "" : fmt::format("\n{0}text\n{1}\n{0}\n", fence, text);
}

std::string details_within(const std::vector<Detail>& details, std::size_t room) {
    std::string text;
    for (std::size_t i = 0; i < details.size(); ++i) {
        const auto& [title, facts, excerpt] = details[i];
        const std::string part = fmt::format("\n### {}\n\n{}{}", escape_markdown(title),
                                             fact_list(facts), code_block(excerpt));
        if (text.size() + part.size() > room) {
            return text + fmt::format("\nAnd {} more, which the JSON has.\n", details.size() - i);
        }
        text += part;
    }
    return text;
}

std::string section_within(const Section& section, std::size_t room) {
    const std::string title = fmt::format("{} ({})", section.title, section.rows.size());
    std::string text = section.is_folded
                           ? fmt::format("\n<details><summary>{}</summary>\n\n", title)
                           : fmt::format("\n## {}\n\n", title);
    text += table_line({section.header.begin(), section.header.end()}, section.header) +
            table_line(TextRow(section.header.size(), "---"), section.header);
    for (std::size_t i = 0; i < section.rows.size(); ++i) {
        const std::string line = table_line(section.rows[i], section.header);
        if (text.size() + line.size() > room) {
            text += fmt::format("\nAnd {} more, which the JSON has.\n", section.rows.size() - i);
            break;
        }
        text += line;
    }
    return text + (section.is_folded ? "\n</details>\n" : "");
}

}  // namespace

std::string as_markdown(const Page& page) {
    std::string text = fmt::format("# {}\n\n{}", page.title, fact_list(page.facts));
    // Each part may take half of what is left, so that a long one cannot crowd out the rest.
    std::size_t parts = page.sections.size() + (page.details.empty() ? 0 : 1);
    const auto next_room = [&] {
        constexpr std::size_t kRoomForHeadings = 4'000;
        const std::size_t left =
            kLongestDocument - std::min(text.size() + kRoomForHeadings, kLongestDocument);
        return --parts == 0 ? left : left / 2;
    };
    const auto add_sections = [&](bool are_folded) {
        for (const Section& section : page.sections) {
            text += section.is_folded == are_folded ? section_within(section, next_room()) : "";
        }
    };
    add_sections(false);
    text += page.details.empty() ? "" : details_within(page.details, next_room());
    add_sections(true);
    return text;
}

std::string report_as_markdown(const Report& report, const std::optional<fs::path>& directory) {
    Page page = page_of(report, directory);
    page.title = fmt::format("{}: {}", report.passed() ? "Passed" : "Failed", page.title);
    return as_markdown(page);
}

}  // namespace graft
