#pragma once

#include <string_view>

namespace graft {

std::string_view own_version();
/// Of the sources that were built: with "-dirty" after edits, and "unknown" if they do not tell.
std::string_view own_commit();

}  // namespace graft
