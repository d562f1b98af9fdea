#pragma once

#include <string>
#include <vector>

namespace graft {

/// The lines that follow an instruction with `<<NAME` in it, up to a line that is that name.
struct HereDocument {
    std::string name;
    /// False if the name was in quotes.
    bool expands = true;
    /// Whether `<<-` asked for leading tabs to be dropped.
    bool drops_tabs = false;
    /// The lines as they were written, each with its end.
    std::string body;

    [[nodiscard]] bool is_ended_by(std::string_view line) const;
    /// The body without the tabs that are to be dropped.
    [[nodiscard]] std::string text() const;
};

/// Lists the here-documents that a line announces, with empty bodies.
std::vector<HereDocument> find_here_documents(std::string_view line);

/// Gives the line with the documents after it, as a shell would read them.
std::string with_here_documents(std::string_view line, const std::vector<HereDocument>& documents);

/// Whether the text is one announcement, such as `<<EOF`, and nothing else.
bool is_here_document(std::string_view text);

}  // namespace graft
