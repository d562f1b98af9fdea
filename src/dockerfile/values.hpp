#pragma once

#include "recipe/step.hpp"

// The small values in instructions, once their variables are replaced.
namespace graft {

std::uint32_t parse_file_mode(std::string_view text);
/// Parses "80", "53/udp" or a range into ports as an image's config spells them.
Strings parse_ports(std::string_view text);
/// Parses the value of `RUN --mount`. A relative target starts in `workdir`.
SecretMount parse_secret_mount(std::string_view text, const ImagePath& workdir);
Network parse_build_network(std::string_view text);

}  // namespace graft
