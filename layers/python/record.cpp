#include "layers/python/record.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "layers/codec/limits.hpp"
#include "support/digest.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::string_view kFieldEnd("\0", 1);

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

std::string quote(std::string_view field) {
    if (field.find_first_of(",\"\r\n") == std::string_view::npos) {
        return std::string(field);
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

void for_each_record_row(std::string_view csv, const std::function<void(const RecordRow&)>& visit) {
    std::uint64_t rows = 0;
    csv = without_byte_order_mark(csv);
    while (!csv.empty()) {
        Strings fields{consume_field(csv)};
        while (consume_prefix(csv, ",")) {
            fields.push_back(consume_field(csv));
            fields.resize(std::min<std::size_t>(fields.size(), 3));
        }
        consume_prefix(csv, "\r");
        consume_prefix(csv, "\n");
        fields.resize(3);
        if (!trim(fields[0]).empty()) {
            require_count_within(++rows, kMaxFiles, "lines in a RECORD");
            visit({.path = fields[0], .hash = fields[1], .size = fields[2]});
        }
    }
}

void Record::put(const RecordRow& row) {
    rows_[texts_.keep(row.path)] = texts_.keep(row.hash + '\0' + row.size);
}

void Record::move(const std::string& from, const std::string& to) {
    const auto row = rows_.extract(from);
    rows_[row && from == to ? row.key() : texts_.keep(to)] = row ? row.mapped() : "";
}

void Record::write_to(Sink& csv) const {
    for (const auto& [path, rest] : rows_) {
        const Cut fields = cut(rest, kFieldEnd);
        csv.write(
            fmt::format("{},{},{}\r\n", quote(path), quote(fields.before), quote(fields.after)));
    }
}

}  // namespace graft
