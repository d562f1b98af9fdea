#include "layers/python/record.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "layers/codec/limits.hpp"
#include "support/digest.hpp"
#include "support/encoding.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

std::string consume_field(std::string_view& csv) {
    std::string field;
    while (consume_prefix(csv, "\"")) {
        const Cut quoted = cut(csv, "\"");
        csv = quoted.after;
        field.append(quoted.before).append(csv.starts_with('"') ? "\"" : "");
    }
    const std::string_view plain = csv.substr(0, csv.find_first_of(",\r\n"));
    csv.remove_prefix(plain.size());
    return field.append(plain);
}

std::string quote(const std::string& field) {
    if (field.find_first_of(",\"\r\n") == std::string::npos) {
        return field;
    }
    return fmt::format("\"{}\"", replace_all(field, "\"", "\"\""));
}

}  // namespace

RecordRow RecordRow::of(std::string path, std::string_view content) {
    const std::string padded = to_base64(Digest::of(content).raw());
    const std::string url_safe =
        replace_all(replace_all(cut(padded, "=").before, "+", "-"), "/", "_");
    return {.path = std::move(path),
            .hash = "sha256=" + url_safe,
            .size = std::to_string(content.size())};
}

std::vector<RecordRow> parse_record(std::string_view csv) {
    std::vector<RecordRow> rows;
    csv = without_byte_order_mark(csv);
    while (!csv.empty()) {
        std::vector<std::string> fields{consume_field(csv)};
        while (consume_prefix(csv, ",")) {
            fields.push_back(consume_field(csv));
            fields.resize(std::min<std::size_t>(fields.size(), 3));
        }
        consume_prefix(csv, "\r");
        consume_prefix(csv, "\n");
        fields.resize(3);
        if (!trim(fields[0]).empty()) {
            rows.push_back({.path = fields[0], .hash = fields[1], .size = fields[2]});
            require_count_within(rows.size(), kMaxFiles, "lines in a RECORD");
        }
    }
    return rows;
}

std::string format_record(std::vector<RecordRow> rows) {
    std::ranges::sort(rows);
    std::string csv;
    for (const RecordRow& row : rows) {
        csv += fmt::format("{},{},{}\r\n", quote(row.path), quote(row.hash), quote(row.size));
    }
    return csv;
}

}  // namespace graft
