#include "recipe/checks/cell.hpp"

#include <algorithm>

#include "support/json.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

bool meets_conditions(const FieldFilter& filter, const CellFields& fields, bool is_lenient) {
    return std::ranges::all_of(filter, [&](const auto& condition) {
        const auto field = fields.find(condition.first);
        return field != fields.end() &&
               std::ranges::any_of(condition.second, [&](const std::string& glob) {
                   return name_matches(glob, field->second.text) ||
                          (is_lenient && !is_one_of(field->first, {"check", "cell"}) &&
                           name_matches(canonical_value(glob),
                                        canonical_value(field->second.text)));
               });
    });
}

}  // namespace

bool filter_matches(const FieldFilter& filter, const CellFields& fields) {
    return meets_conditions(filter, fields, false);
}

std::string canonical_value(std::string_view text) {
    std::string value = to_lower(trim(replace_all(text, "\u00a0", " ")));
    value.erase(value.find_last_not_of(".,;") + 1);
    return value;
}

bool filter_selects(const FieldFilter& filter, const CellFields& fields) {
    return meets_conditions(filter, fields, true);
}

void from_json(const Json& json, CellField& field) {
    field = {.text = json.is_string() ? json.get<std::string>() : compact_json(json),
             .is_number = json.is_number()};
}

void to_json(Json& json, const CellField& field) {
    json = field.is_number ? parse_json(field.text) : Json(field.text);
}

}  // namespace graft
