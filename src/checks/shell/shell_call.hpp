#pragma once

#include <optional>

#include "support/types.hpp"

namespace graft {

/// The positions of a shell and its operand in a list of arguments.
struct ShellCall {
    std::size_t shell = 0;
    std::size_t operand = 0;
    /// Whether the operand is the text after `-c`. Otherwise it is a script's path.
    bool is_text = false;

    /// The shell may follow a wrapper, as in `env A=b bash -c TEXT`.
    static std::optional<ShellCall> find_in(const Strings& arguments);
};

std::string_view program_name(std::string_view path);

/// Whether the path names sh, bash or another shell of that family.
bool is_shell(std::string_view path);

}  // namespace graft
