#pragma once

#include <string>
#include <string_view>
#include <vector>

// What to do instead of a command or flag that graft lacks. One that Docker has is no typing
// mistake, so it gets advice and not the nearest spelling.
namespace graft {

/// `group` is empty for a command at the top. `known` has the commands at that level.
std::string hint_for_command(std::string_view group, std::string_view word,
                             const std::vector<std::string_view>& known);

/// `typed` names the command as the user did, and `command` by its main name. `spelling` has its
/// dashes, and the names in `known` have none.
std::string hint_for_flag(std::string_view typed, std::string_view command,
                          std::string_view spelling, const std::vector<std::string_view>& known);

}  // namespace graft
