#pragma once

#include "report/report.hpp"

// What a report says, as plain text in tables. The terminal, Markdown and HTML only lay it out.
namespace graft {

struct Section {
    std::string title;
    std::vector<std::string> header;
    std::vector<std::vector<std::string>> rows;
    /// A full table, as against something to act on.
    bool is_folded = false;
};

using Facts = std::vector<std::pair<std::string, std::string>>;

/// Such as "2 failures, 1 regression".
std::string headline_of(const Report& report);
/// The time, image, commit and GPUs, and the counts.
Facts facts_of(const Report& report);

/// None is empty.
std::vector<Section> sections_of(const Report& report);
std::vector<Section> sections_of(const ImageDiff& diff);

/// To four or more digits, with its unit.
std::string format_value(double value, const std::string& unit);
/// Such as "-6.2%".
std::string format_change(const Comparison& comparison);

/// On one line, and no longer than people will read in a table.
std::string brief_cell(std::string_view text);

}  // namespace graft
