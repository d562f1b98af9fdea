#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "support/types.hpp"

// Flags as Docker reads them: `-dt`, `-eA=B`, `--name x`, `--name=x`, `--rm=false`. They serve the
// command line and a recipe's `options`.
namespace graft {

struct Flag {
    /// The long name, without its dashes.
    std::string_view name;
    char letter = '\0';
    /// The value's name in the help; empty for a switch.
    std::string_view value;
    std::string_view help;
    /// A switch gets "true" or "false".
    std::function<void(const std::string&)> apply;
    /// Values that a switch also takes, even as the next word.
    std::vector<std::string_view> optional_values;
};

enum class FlagsEnd : std::uint8_t { AtFirstOperand, AtDoubleDash };

struct Operands {
    Strings words;
    /// What follows the end of the flags, untouched.
    Strings rest;
};

class UnknownFlag : public Error {
public:
    UnknownFlag(std::string spelling, std::string hint);

    /// The flag with its dashes, and without its value.
    [[nodiscard]] const std::string& spelling() const { return spelling_; }

private:
    std::string spelling_;
};

Operands parse_flags(std::span<const std::string> words, const std::vector<Flag>& flags,
                     FlagsEnd end);

}  // namespace graft
