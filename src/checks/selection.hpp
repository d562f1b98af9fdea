#pragma once

#include "recipe/checks/suite.hpp"

namespace graft {

/// Which cells to run. A cell must match one item of each list that is not empty.
struct Selection {
    /// Globs for a check's name, or for "NAME/CELL".
    Strings only;
    /// A cell's id, or "NAME/CELL", or the name of a check without a matrix.
    Strings cells;
    /// The filter may also use the fields `check` and `cell`.
    FieldFilter where;

    [[nodiscard]] bool selects(const Check& check) const;
    /// Throws if an item matches no cell, or if no cell is left.
    void require_matches(const std::vector<Check>& checks) const;
};

/// The shortest name that picks this cell alone.
std::string shortest_id(const Check& cell, const std::vector<Check>& checks);

/// Throws unless exactly one cell goes by that name.
Check find_cell(const std::string& id, const std::vector<Check>& checks);

}  // namespace graft
