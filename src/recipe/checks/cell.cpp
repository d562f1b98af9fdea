#include "recipe/checks/cell.hpp"

#include <algorithm>

#include "support/glob.hpp"
#include "support/json.hpp"

namespace graft {

bool filter_matches(const FieldFilter& filter, const CellFields& fields) {
    return std::ranges::all_of(filter, [&](const auto& condition) {
        const auto field = fields.find(condition.first);
        return field != fields.end() &&
               std::ranges::any_of(condition.second, [&](const std::string& glob) {
                   return name_matches(glob, field->second.text);
               });
    });
}

void from_json(const Json& json, CellField& field) {
    field = {.text = json.is_string() ? json.get<std::string>() : compact_json(json),
             .is_number = json.is_number()};
}

void to_json(Json& json, const CellField& field) {
    json = field.is_number ? parse_json(field.text) : Json(field.text);
}

}  // namespace graft
