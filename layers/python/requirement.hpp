#pragma once

#include <map>
#include <string>
#include <string_view>

#include "support/types.hpp"

namespace graft {

/// The form in which project names are compared: lower case, with "-" for each run of "-_.".
std::string normalize_project_name(std::string_view name);

/// A `Requires-Dist` value (PEP 508).
struct Requirement {
    std::string name;
    /// The names of the extras are normalised.
    Strings extras;
    bool has_url = false;
    std::string specifiers;
    std::string marker;

    static Requirement parse(std::string_view text);
};

using MarkerValues = std::map<std::string, std::string, std::less<>>;

/// An empty marker holds. Throws if it is malformed, or uses a variable that has no value.
bool marker_holds(std::string_view marker, const MarkerValues& values);

}  // namespace graft
