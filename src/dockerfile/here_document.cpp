#include "dockerfile/here_document.hpp"

#include <algorithm>

#include "dockerfile/words.hpp"
#include "support/stream.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::string_view without_tabs(std::string_view line) {
    take_front(line, line.find_first_not_of('\t'));
    return line;
}

/// Removes a word from `text`, and also the next one if that is the name which goes with it.
std::optional<HereDocument> consume_announcement(std::string_view& text) {
    std::string_view word = consume_quoted_word(text, '\\');
    consume_number(word);
    if (!consume_prefix(word, "<<")) {
        return std::nullopt;
    }
    const bool drops_tabs = consume_prefix(word, "-");
    if (word.empty()) {
        word = consume_quoted_word(text, '\\');
    }
    std::string name(word);
    std::erase_if(name, [](char c) { return contains("\"'\\", c); });
    if (name.empty() || contains(name, '<')) {
        return std::nullopt;
    }
    return HereDocument{.name = name,
                        .expands = word.find_first_of("\"'") == std::string_view::npos,
                        .drops_tabs = drops_tabs};
}

}  // namespace

bool HereDocument::is_ended_by(std::string_view line) const {
    return (drops_tabs ? without_tabs(line) : line) == name;
}

std::string HereDocument::text() const {
    return drops_tabs ? join(transformed(split(body, '\n'), without_tabs), "\n") : body;
}

std::vector<HereDocument> find_here_documents(std::string_view line) {
    std::vector<HereDocument> documents;
    bool is_in_arithmetic = false;  // where "<<" shifts a number
    for (line = trim(line); !line.empty();) {
        const std::string_view before = line;
        if (auto document = consume_announcement(line); document && !is_in_arithmetic) {
            documents.push_back(*std::move(document));
        }
        const std::string_view word = before.substr(0, before.size() - line.size());
        is_in_arithmetic = (is_in_arithmetic || contains(word, "((")) && !contains(word, "))");
    }
    return documents;
}

std::string with_here_documents(std::string_view line, const std::vector<HereDocument>& documents) {
    std::string text(line);
    for (const HereDocument& document : documents) {
        text.append("\n").append(document.body).append(document.name);
    }
    return text;
}

bool is_here_document(std::string_view text) {
    return consume_announcement(text) && text.empty();
}

}  // namespace graft
