#pragma once

#include <string_view>

namespace graft {

std::string_view own_version();
/// The commit that was built, with "-dirty" after edits, or "unknown".
std::string_view own_commit();

}  // namespace graft
