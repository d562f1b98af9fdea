#pragma once

#include "report/report.hpp"

// What a report says, as plain text in tables. The terminal, Markdown and HTML only lay it out.
namespace graft {

struct Section {
    std::string title;
    Strings header;
    std::vector<Strings> rows;
    /// A folded section is for reference, and needs no action.
    bool is_folded = false;
};

using Facts = std::vector<std::pair<std::string, std::string>>;

/// Returns a line such as "2 failures, 1 regression".
std::string headline_of(const Report& report);
Facts facts_of(const Report& report);

/// Sections with no rows are left out.
std::vector<Section> sections_of(const Report& report);
std::vector<Section> sections_of(const ImageDiff& diff);

/// Writes four or more digits, and the unit.
std::string format_value(double value, const std::string& unit);
/// Returns a text such as "-6.2%" or "new".
std::string format_change(const Comparison& comparison);

/// Puts text on one line, and cuts it to a length that people will read in a table.
std::string brief_cell(std::string_view text);

}  // namespace graft
