#pragma once

#include <optional>
#include <string>
#include <vector>

#include "layers/files/merged_view.hpp"

namespace graft {

/// Where pip would put each kind of file.
struct Scheme {
    /// A wheel's `data` goes directly into the prefix.
    ImagePath prefix;
    ImagePath purelib;
    ImagePath platlib;
    ImagePath scripts;
    ImagePath headers;

    /// Returns purelib, and platlib if it differs.
    [[nodiscard]] std::vector<ImagePath> site_directories() const;
};

/// A CPython 3 in an image, known from its files alone: nothing is run.
struct PythonEnvironment {
    /// Links in this path are not followed, since a venv's interpreter is a link out of the venv.
    ImagePath interpreter;
    std::uint64_t minor = 0;
    std::optional<std::uint64_t> patch;
    bool free_threaded = false;
    bool is_venv = false;
    /// The architecture, as uname names it.
    std::string machine;
    Scheme scheme;
    /// The system sites come later on sys.path. Their projects are shadowed, and never removed.
    std::vector<ImagePath> system_sites;
    /// The image's user's site, unless a venv shuts it out. Only a venv's own site precedes it.
    std::vector<ImagePath> user_sites;

    /// "3.11.2", or "3.11" if the image does not tell the patch level.
    [[nodiscard]] std::string version() const;
    /// "python3.11" or "python3.13t", the name of its library directories.
    [[nodiscard]] std::string series() const;
};

struct PythonQuery {
    /// A path or a name; if empty, the first `python` or `python3` on the path that is Python 3.
    std::string interpreter;
    std::string search_path;
    /// OCI's name for the image's architecture.
    std::string architecture;
    /// The home directory of the image's user.
    std::string home;
    /// If false, only the interpreter's name tells whether it is free-threaded.
    bool goes_by_library = true;
};

/// Knows venvs, self-contained prefixes (conda, or built from source), Debian's and Fedora's.
PythonEnvironment find_python(const MergedView& files, const PythonQuery& query);

}  // namespace graft
