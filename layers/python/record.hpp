#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

/// A line of RECORD, the list of a project's installed files.
struct RecordRow {
    /// From the directory that holds the dist-info, or absolute.
    std::string path;
    std::string hash;
    std::string size;

    static RecordRow of(std::string path, std::string_view content);
    auto operator<=>(const RecordRow&) const = default;
};

std::vector<RecordRow> parse_record(std::string_view csv);

/// Sorted, with CRLF, as pip writes it.
std::string format_record(std::vector<RecordRow> rows);

}  // namespace graft
