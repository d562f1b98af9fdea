#pragma once

#include <concepts>
#include <vector>

#include "support/types.hpp"

// What a page says, as plain text. The terminal, Markdown and HTML only lay it out.

namespace graft {

/// A piece of text, which may lead somewhere.
struct Text {
    Text() = default;
    /// Any string converts, so that a row reads as a list of strings.
    template <std::convertible_to<std::string> Plain>
    Text(Plain plain) : text(std::move(plain)) {}  // NOLINT(google-explicit-constructor)
    Text(std::string shown, std::string address)
        : text(std::move(shown)), link(std::move(address)) {}

    std::string text;
    /// A URL, or a percent-encoded path from the page's directory.
    std::string link;
};

using TextRow = std::vector<Text>;
using Facts = std::vector<std::pair<std::string, Text>>;

struct Section {
    std::string title;
    Strings header;
    std::vector<TextRow> rows;
    /// A folded section is for reference, and needs no action.
    bool is_folded = false;
};

/// A few facts about one thing, and the lines of a log.
struct Detail {
    std::string title;
    Facts facts;
    std::string excerpt;
};

struct Page {
    std::string title;
    Facts facts;
    std::vector<Section> sections;
    /// The details stand between the open sections and the folded ones.
    std::vector<Detail> details;
};

/// Drops the sections that have no rows, and the columns that have no text.
std::vector<Section> without_empty(std::vector<Section> sections);
Facts without_empty(Facts facts);

/// Puts text on one line, and cuts it to a length that people will read in a table.
std::string brief_cell(std::string_view text);

/// A commit that leads to its page, and an image that leads to its registry's, where there is one.
Text linked_commit(const std::string& shown, const std::string& commit,
                   const std::string& repository);
Text linked_image(const std::string& image);

/// The last lines of a log, without a terminal's escapes. Empty if it cannot be read.
std::string tail_of_log(const fs::path& log);

}  // namespace graft
