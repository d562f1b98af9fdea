#pragma once

#include <compare>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "support/stream.hpp"
#include "support/text/text_arena.hpp"

namespace graft {

/// A line of RECORD, the list of a project's installed files.
struct RecordRow {
    /// The path is absolute, or relative to the directory that holds the dist-info.
    std::string path;
    std::string hash;
    std::string size;

    static RecordRow of(std::string path, std::string_view content);
    auto operator<=>(const RecordRow&) const = default;
};

void for_each_record_row(std::string_view csv, const std::function<void(const RecordRow&)>& visit);

/// A RECORD in the making, with one row for each path. A row takes little more than its text.
class Record {
public:
    void put(const RecordRow& row);
    /// Gives a row another path. A missing row is created, with no hash and no size.
    void move(const std::string& from, const std::string& to);
    void erase(const std::string& path) { rows_.erase(path); }
    /// Writes the rows sorted and with CRLF, as pip does.
    void write_to(Sink& csv) const;

private:
    TextArena texts_;
    /// The hash and the size, with a NUL between them, by path.
    std::map<std::string_view, std::string_view> rows_;
};

}  // namespace graft
