#pragma once

#include "report/output/page.hpp"
#include "report/report.hpp"

// What a report says.

namespace graft {

/// Logs are linked by their paths from `directory`, where the page is to be written, if it is
/// given.
Page page_of(const Report& report, const std::optional<fs::path>& directory = std::nullopt);

/// Sections with no rows are left out.
std::vector<Section> sections_of(const ImageDiff& diff);

/// Writes four or more digits, and the unit.
std::string format_value(double value, const std::string& unit);
/// Returns a text such as "-6.2%" or "new".
std::string format_change(const Comparison& comparison);

}  // namespace graft
