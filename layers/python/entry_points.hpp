#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "layers/files/image_path.hpp"

namespace graft {

/// The unchecked `module:object` target of each command that a project wants on the PATH.
using EntryPoints = std::map<std::string, std::string>;

/// The console and GUI scripts in entry_points.txt, under the names that pip would give them for
/// Python 3.`minor`.
EntryPoints parse_entry_points(std::string_view text, std::uint64_t minor);

/// The program that calls an entry point. Throws if its name or target is malformed.
std::string launcher_script(std::string_view name, std::string_view target,
                            const ImagePath& interpreter);

/// The first line, or lines, of a script for this interpreter.
std::string shebang_for(const ImagePath& interpreter);

}  // namespace graft
