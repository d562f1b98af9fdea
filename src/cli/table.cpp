#include "cli/table.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

#include "cli/plain_text.hpp"
#include "cli/screen.hpp"
#include "support/text/encoding.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr std::size_t kColumnGap = 2;
constexpr std::size_t kNarrowest = 12;

using ColumnWidths = std::vector<std::size_t>;

/// A row that ends early lets its last cell run on under the later columns.
ColumnWidths column_widths(const Rows& rows) {
    ColumnWidths widths;
    for (const Strings& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
    }
    for (const Strings& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            if (i + 1 < row.size() || row.size() == widths.size()) {
                widths[i] = std::max(widths[i], count_characters(row[i]));
            }
        }
    }
    return widths;
}

std::size_t table_width(const ColumnWidths& widths) {
    return std::accumulate(widths.begin(), widths.end(), kColumnGap * widths.size()) - kColumnGap;
}

void shorten_digests(std::string& cell) {
    constexpr std::string_view kAlgorithm = "sha256:";
    constexpr std::size_t kWhole = 64;
    constexpr std::size_t kShort = 12;
    for (std::size_t at = cell.find(kAlgorithm); at != std::string::npos;
         at = cell.find(kAlgorithm, at)) {
        at += kAlgorithm.size();
        if (cell.size() - at >= kWhole && is_lower_hex(std::string_view(cell).substr(at, kWhole))) {
            cell.erase(at + kShort, kWhole - kShort);
        }
    }
}

/// The widest column gives way first, and none becomes too narrow to read.
void narrow_columns(ColumnWidths& widths, std::size_t width) {
    while (table_width(widths) > width) {
        const auto widest = std::ranges::max_element(widths.rbegin(), widths.rend());
        if (*widest <= kNarrowest) {
            return;
        }
        *widest = std::min(*widest - 1, width);
    }
}

/// Breaks only between words, so that a path or a digest can still be copied.
std::string wrapped_cell(std::string_view text, std::size_t indent, std::size_t width) {
    std::string lines;
    std::size_t column = indent;
    for (bool is_first = true; const std::string_view word : split(text, ' ')) {
        const std::size_t length = count_characters(word);
        if (!std::exchange(is_first, false)) {
            const bool fits = column + 1 + length <= width;
            lines += fits ? " " : '\n' + std::string(indent, ' ');
            column = fits ? column + 1 : indent;
        }
        lines += word;
        column += length;
    }
    return lines;
}

/// The last column is where reasons and remedies are, so it is wrapped rather than cut, except in a
/// list of several columns where it is one word.
std::string table_row(const Strings& row, const ColumnWidths& widths,
                      std::optional<std::size_t> width) {
    std::string line;
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
        line += padded_to_width(cut_middle_to_width(row[i], widths[i]), widths[i] + kColumnGap);
    }
    if (row.empty()) {
        return "\n";
    }
    const std::size_t indent = count_characters(line);
    if (!width || indent >= *width || count_characters(row.back()) <= kNarrowest) {
        return line + row.back() + '\n';
    }
    const bool is_cut = row.size() > 2 && !contains(row.back(), ' ');
    return line +
           (is_cut
                ? cut_middle_to_width(row.back(), std::max(*width - indent, widths[row.size() - 1]))
                : wrapped_cell(row.back(), indent, *width)) +
           '\n';
}

}  // namespace

std::optional<std::size_t> width_for_tables() {
    const auto screen = screen_of(STDOUT_FILENO);
    return screen ? std::optional(screen->columns) : std::nullopt;
}

std::string format_table(const Rows& rows, std::optional<std::size_t> width) {
    Rows cells = transformed(rows, [](const Strings& row) {
        return transformed(row, [](const std::string& cell) { return printable(cell); });
    });
    ColumnWidths widths = column_widths(cells);
    // Two columns are names with their values, which are there to be copied whole.
    if (width && widths.size() > 2 && table_width(widths) > *width) {
        for (Strings& row : cells) {
            std::ranges::for_each(row, shorten_digests);
        }
        widths = column_widths(cells);
        narrow_columns(widths, *width);
    }
    std::string table;
    for (const Strings& row : cells) {
        table += table_row(row, widths, width);
    }
    return table;
}

std::string short_age(UnixTime then) {
    using namespace std::chrono;
    const seconds age(now() - then);
    if (age < minutes(1)) {
        return "just now";
    }
    if (age < hours(2)) {
        return fmt::format("{} min ago", duration_cast<minutes>(age).count());
    }
    return age < days(2) ? fmt::format("{} hours ago", duration_cast<hours>(age).count())
                         : fmt::format("{} days ago", duration_cast<days>(age).count());
}

}  // namespace graft
