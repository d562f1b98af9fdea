#include "cli/docker/format_flag.hpp"

#include "support/json.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Turns tabs into columns, as wide as Docker's.
std::string as_columns(const Strings& lines) {
    constexpr std::size_t kNarrowest = 10;
    constexpr std::size_t kGap = 3;
    const auto rows = transformed(
        lines, [](const std::string& line) { return transformed(split(line, '\t'), printable); });
    std::vector<std::size_t> widths;
    for (const Strings& row : rows) {
        widths.resize(std::max(widths.size(), row.size()), kNarrowest);
        for (std::size_t i = 0; i + 1 < row.size(); ++i) {
            widths[i] = std::max(widths[i], count_characters(row[i]) + kGap);
        }
    }
    std::string table;
    for (const Strings& row : rows) {
        for (std::size_t i = 0; i + 1 < row.size(); ++i) {
            table += row[i] + std::string(widths[i] - count_characters(row[i]), ' ');
        }
        table += row.back() + "\n";
    }
    return table;
}

/// Docker heads a label's column with the last part of its name.
std::string header_of_label(const std::string& name) {
    return replace_all(replace_all(split(name, '.').back(), "-", " "), "_", " ");
}

std::string render_row(const Template& line, Json row) {
    const auto labels = optional_member<std::map<std::string, std::string>>(row, "Labels");
    if (row.contains("Labels")) {
        row["Labels"] = join(assignments_of(labels), ",");
    }
    return line.render(
        row, [&](const std::string& name) { return labels.contains(name) ? labels.at(name) : ""; });
}

}  // namespace

FormatFlag::FormatFlag(CommandLine& line, std::string_view spelling) {
    line.flag(spelling, "Print by a Go template on Docker's fields, or as json",
              [this](const std::string& text) {
                  text_ = text;
                  static_cast<void>(Template(text_));
              });
}

std::string_view FormatFlag::as_template() const {
    return is_json() ? std::string_view("{{json .}}") : text_;
}

std::string FormatFlag::describe(const Json& document) const {
    return in_context("--format", [&] { return Template(as_template()).render(document); }) + "\n";
}

std::string FormatFlag::list(const Json& rows, const std::string& usual,
                             const Json& headers) const {
    std::string_view format = is_set() && text_ != "table" ? as_template() : usual;
    const bool is_table = consume_prefix(format, "table");
    format = format.substr(std::min(format.find_first_not_of(' '), format.size()));
    const Template line(replace_all(
        replace_all(format.substr(0, format.find_last_not_of(' ') + 1), "\\t", "\t"), "\\n", "\n"));
    Strings lines;
    in_context("--format", [&] {
        if (is_table) {
            lines.push_back(line.render(headers, header_of_label));
        }
        for (const Json& row : rows) {
            append(lines,
                   transformed<std::string>(split(render_row(line, row), '\n'), std::identity()));
        }
    });
    return is_table ? as_columns(lines) : join(lines, "\n").append(lines.empty() ? "" : "\n");
}

}  // namespace graft
