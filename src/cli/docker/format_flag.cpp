#include "cli/docker/format_flag.hpp"

#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Turns tabs into columns, as wide as Docker's.
std::string as_columns(const Strings& lines) {
    constexpr std::size_t kNarrowest = 8;
    Rows rows;
    for (const std::string& line : lines) {
        Strings& row =
            rows.emplace_back(transformed<std::string>(split(line, '\t'), std::identity()));
        for (std::string& cell : std::span(row).first(row.size() - 1)) {
            cell.resize(std::max(cell.size() + 1, kNarrowest), ' ');
        }
    }
    return format_table(rows);
}

}  // namespace

FormatFlag::FormatFlag(CommandLine& line, std::string_view spelling) {
    line.flag(spelling, "Print by a Go template on Docker's fields, or as json",
              [this](const std::string& text) {
                  text_ = text == "json" ? "{{json .}}" : text;
                  static_cast<void>(Template(text_));
              });
}

std::string FormatFlag::describe(const Json& documents) const {
    if (!is_set()) {
        return documents.dump(4, ' ', false, Json::error_handler_t::replace) + "\n";
    }
    std::string text;
    for (const Json& document : documents) {
        text += in_context("--format", [&] { return Template(text_).render(document, {}); }) + "\n";
    }
    return text;
}

std::string FormatFlag::list(const Json& rows, const std::string& usual,
                             const Json& headers) const {
    std::string_view format = is_set() && text_ != "table" ? text_ : usual;
    const bool is_table = consume_prefix(format, "table");
    format = format.substr(std::min(format.find_first_not_of(' '), format.size()));
    const Template line(replace_all(
        replace_all(format.substr(0, format.find_last_not_of(' ') + 1), "\\t", "\t"), "\\n", "\n"));
    Strings lines;
    in_context("--format", [&] {
        if (is_table) {
            lines.push_back(line.render(headers, {}));
        }
        for (Json row : rows) {
            const Json labels = member(row, "Labels");
            if (labels.is_object()) {
                row["Labels"] =
                    join(assignments_of(labels.get<std::map<std::string, std::string>>()), ",");
            }
            lines.push_back(line.render(row, labels));
        }
    });
    return is_table ? as_columns(lines) : join(lines, "\n").append(lines.empty() ? "" : "\n");
}

}  // namespace graft
