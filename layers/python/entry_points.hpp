#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "layers/files/image_path.hpp"

namespace graft {

/// A command that a project wants on the PATH.
struct EntryPoint {
    std::string name;
    /// `module:object`, as yet unchecked.
    std::string target;
};

/// The console and GUI scripts in entry_points.txt, under the names that pip would give them for
/// Python 3.`minor`.
std::vector<EntryPoint> parse_entry_points(std::string_view text, std::uint64_t minor);

/// The program that calls an entry point. Throws if its name or target is malformed.
std::string launcher_script(const EntryPoint& entry_point, const ImagePath& interpreter);

/// The first line, or lines, of a script for this interpreter.
std::string shebang_for(const ImagePath& interpreter);

}  // namespace graft
