#pragma once

#include <map>

#include "layers/change/source_tree.hpp"
#include "layers/python/environment.hpp"

namespace graft {

// Whether Python would import a wheel that was installed, judged from an image's files alone.

/// The modules of an installed wheel that something else could hide: those that are in none of its
/// own regular packages, and those beside a directory of their name.
struct ProvidedModules {
    std::string project;
    PythonEnvironment python;
    /// The files that may stand for each module, by its dotted name.
    std::map<std::string, std::vector<ImagePath>> files;

    static ProvidedModules of(std::string project, const SourceTree& installed,
                              const PythonEnvironment& python, const MergedView& image);
};

/// How a container of the image would start Python.
struct PythonStart {
    std::map<std::string, std::string> variables;
    std::string home;
    ImagePath workdir;
};

/// sys.path for a script, without the script's own directory and the standard library.
std::vector<ImagePath> module_search_path(const PythonEnvironment& python, const PythonStart& start,
                                          const MergedView& files);

struct HiddenModule {
    std::string name;
    /// The file that Python would take in its place.
    ImagePath hidden_by;
};

/// Finds the first module for which Python would import another file. Deleted modules are skipped.
std::optional<HiddenModule> find_hidden_module(const ProvidedModules& modules,
                                               const std::vector<ImagePath>& search_path,
                                               const MergedView& files);

}  // namespace graft
