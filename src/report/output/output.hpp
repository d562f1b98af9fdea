#pragma once

#include "report/output/sections.hpp"

namespace graft {

/// The page is short enough for a GitHub issue, and so for a step's summary.
std::string as_markdown(const Page& page);
/// `directory` is as for `page_of`.
std::string report_as_markdown(const Report& report,
                               const std::optional<fs::path>& directory = std::nullopt);
/// The page has no scripts and loads nothing.
std::string report_as_html(const Report& report, const History& history, const fs::path& directory);

std::string report_as_json(const Report& report);

/// An SVG of a measurement's last `nights`, of which the present one is the last.
std::string plot_trend(const Comparison& comparison, const History& history, std::size_t nights);

}  // namespace graft
