#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/text/strings.hpp"
#include "support/time.hpp"

namespace graft {

using Rows = std::vector<Strings>;

/// Returns nothing unless stdout is a terminal.
std::optional<std::size_t> width_for_tables();

/// Columns separated by spaces. Without a `width`, each row is whole and on one line. A table that
/// is too wide gets short digests and narrower columns, and its last column goes on in further
/// lines.
std::string format_table(const Rows& rows, std::optional<std::size_t> width = width_for_tables());

/// Gives a narrow age for a table, such as "5 min ago" or "3 days ago".
std::string short_age(UnixTime then);

}  // namespace graft
