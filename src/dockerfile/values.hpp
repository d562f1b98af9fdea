#pragma once

#include "recipe/step.hpp"

// The small values in instructions, once their variables are replaced.
namespace graft {

/// Of `--chmod`.
std::uint32_t parse_file_mode(std::string_view text);
/// "80", "53/udp" or a range, as an image's config spells them.
std::vector<std::string> parse_ports(std::string_view text);
/// Of `RUN --mount`. A relative target starts in `workdir`.
SecretMount parse_secret_mount(std::string_view text, const ImagePath& workdir);
/// Of `--network`.
Network parse_build_network(std::string_view text);

}  // namespace graft
