#pragma once

#include "dockerfile/instruction.hpp"
#include "recipe/step.hpp"

// The small values in instructions, once their variables are replaced.
namespace graft {

/// Parses "80", "53/udp" or a range into ports as an image's config spells them.
Strings parse_ports(std::string_view text);
Network parse_build_network(std::string_view text);

Healthcheck parse_healthcheck(const Instruction& instruction);

/// In Docker, a numeric user without a group gets the group of the same number.
std::string with_numeric_group(const std::string& owner);

}  // namespace graft
