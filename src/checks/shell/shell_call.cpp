#include "checks/shell/shell_call.hpp"

#include "support/text/strings.hpp"

namespace graft {

std::optional<ShellCall> ShellCall::find_in(const Strings& arguments) {
    const auto shell = std::ranges::find_if(arguments, is_shell);
    ShellCall call{.shell = static_cast<std::size_t>(shell - arguments.begin())};
    for (call.operand = call.shell + 1; call.operand < arguments.size(); ++call.operand) {
        const std::string& word = arguments[call.operand];
        if (!word.starts_with('-') && !word.starts_with('+')) {
            return call;
        }
        if (!word.starts_with("--")) {
            call.is_text = call.is_text || contains(word, 'c');
            call.operand += contains(to_lower(word), 'o') ? 1 : 0;  // as in `-euo pipefail`
        }
    }
    return std::nullopt;
}

std::string_view program_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

bool is_shell(std::string_view path) {
    return is_one_of(program_name(path), {"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"});
}

}  // namespace graft
