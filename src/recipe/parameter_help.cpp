#include "recipe/parameter_help.hpp"

#include <fmt/core.h>

#include <span>
#include <vector>

#include "support/http/url.hpp"
#include "support/secrets/secret_text.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// `value` is what follows a key's colon. A '#' inside quotes or inside a word starts no comment.
std::string_view comment_after(std::string_view value) {
    std::size_t end = 0;
    if (const std::string_view text = trim(value);
        text.starts_with('"') || text.starts_with('\'')) {
        value = text;
        for (end = 1; end < value.size(); ++end) {
            const std::string_view rest = value.substr(end);
            if (value.front() == '"' ? rest.starts_with('\\') : rest.starts_with("''")) {
                ++end;
            } else if (rest.front() == value.front()) {
                break;
            }
        }
    }
    return end < value.size() ? trim(cut(value.substr(end), " #").after) : "";
}

/// Joins the comments that end `lines` and that start with `indent`.
std::string comment_above(std::span<const std::string_view> lines, std::string_view indent) {
    Strings parts;
    for (; !lines.empty(); lines = lines.first(lines.size() - 1)) {
        std::string_view line = lines.back();
        if (!consume_prefix(line, indent) || !consume_prefix(line, "#")) {
            break;
        }
        parts.emplace(parts.begin(), trim(line));
    }
    return std::string(trim(join(parts, " ")));
}

std::string meaning_of(const YamlNode& key, std::span<const std::string_view> lines) {
    const auto index = static_cast<std::size_t>(key.line - 1);
    const Cut line = cut(index < lines.size() ? lines[index] : "", key.text + ":");
    if (!line.found || !trim(line.before).empty()) {
        return "";  // the line is shared with other keys
    }
    const std::string_view beside = comment_after(line.after);
    return beside.empty() ? comment_above(lines.first(index), line.before) : std::string(beside);
}

/// A comment may be a setting that was commented out, such as "hf_token: hf_...".
std::string with_secrets_masked(std::string_view comment) {
    Strings words = split_fields(mask_url_secrets(comment));
    for (std::size_t i = words.size(); i-- > 0;) {
        std::string_view name = i > 0 ? std::string_view(words[i - 1]) : "";
        const bool is_named = consume_suffix(name, ":");
        if (is_surely_secret(is_named ? name : "", words[i])) {
            words[i] = kMask;
        }
    }
    return join(words, " ");
}

std::string indented_paragraph(std::string_view text) {
    constexpr std::size_t kWidth = 79;
    constexpr std::string_view kIndent = "      ";
    std::string lines;
    std::size_t column = kWidth;
    for (const std::string& word : split_fields(text)) {
        if (column + 1 + word.size() > kWidth) {
            lines.append("\n").append(kIndent).append(word);
            column = kIndent.size() + word.size();
        } else {
            lines.append(" ").append(word);
            column += 1 + word.size();
        }
    }
    return lines;
}

}  // namespace

Parameters parameter_meanings(const YamlNode& document, std::string_view source) {
    const auto lines = split_lines(source);
    Parameters meanings;
    for (std::size_t i = 0; i + 1 < document.children.size(); i += 2) {
        const std::vector<YamlNode>& declared = document.children[i + 1].children;
        for (std::size_t k = 0; document.children[i].text == "params" && k < declared.size();
             k += 2) {
            if (const std::string meaning = meaning_of(declared[k], lines); !meaning.empty()) {
                meanings[declared[k].text] = with_secrets_masked(meaning);
            }
        }
    }
    return meanings;
}

std::string describe_parameters(const RecipeFile& file) {
    std::string text;
    for (const auto& [name, fallback, meaning] : file.parameters()) {
        const std::string shown =
            is_surely_secret(name, fallback) ? std::string(kMask) : without_secrets(fallback);
        text += fmt::format("  {0}={1}{2}{1}{3}\n", name, is_word(shown, "_-./:@+") ? "" : "\"",
                            shown, indented_paragraph(meaning));
    }
    return text.empty() ? "" : "Parameters and their defaults, for --set NAME=VALUE:\n" + text;
}

}  // namespace graft
