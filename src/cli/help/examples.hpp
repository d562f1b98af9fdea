#pragma once

#include <string>
#include <string_view>

namespace graft {

/// The "Examples" section in the help of a command or a group.
std::string describe_examples(std::string_view command);

}  // namespace graft
