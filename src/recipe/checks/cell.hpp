#pragma once

#include <nlohmann/json_fwd.hpp>

#include <map>
#include <string>

#include "support/types.hpp"

namespace graft {

struct CellField {
    std::string text;
    /// Whether the catalogue had a number, which is then written as a number again.
    bool is_number = false;

    bool operator==(const CellField&) const = default;
};

/// A row of a matrix.
using CellFields = std::map<std::string, CellField>;

/// Maps a field to globs, one of which must match the field's value.
using FieldFilter = std::map<std::string, Strings>;

bool filter_matches(const FieldFilter& filter, const CellFields& fields);

/// A value in lower case and without spaces around it or punctuation after it. People edit
/// catalogues by hand, and such a slip must not take a cell out of the gate.
std::string canonical_value(std::string_view text);

/// Like `filter_matches`, on canonical values. The fields `check` and `cell` are names that tell
/// cells apart, so they must match as they are.
bool filter_selects(const FieldFilter& filter, const CellFields& fields);

/// A value that is neither text nor a number is kept as its JSON text.
void from_json(const nlohmann::json& json, CellField& field);
void to_json(nlohmann::json& json, const CellField& field);

}  // namespace graft
