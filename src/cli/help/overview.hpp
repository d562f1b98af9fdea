#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graft {

struct ListedCommand {
    std::string_view name;
    std::string_view summary;
};

/// The help of the whole program: where to start, and the commands by topic.
std::string program_help(std::vector<ListedCommand> commands);

/// The help of a group such as `image`.
std::string group_help(const ListedCommand& group, const std::vector<ListedCommand>& members);

}  // namespace graft
