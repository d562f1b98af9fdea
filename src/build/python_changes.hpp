#pragma once

#include <map>

#include "layers/python/hiding.hpp"
#include "registry/image_config.hpp"
#include "support/vectors.hpp"

namespace graft {

/// What a stage's steps did to the image's Pythons. It is judged after the last step, since a later
/// one may remove what is in an earlier one's way.
class PythonChanges {
public:
    void note(const PythonEnvironment& python, const std::vector<ProvidedModules>& wheels) {
        pythons_.try_emplace(python.interpreter, python);
        append(wheels_, wheels);
    }

    [[nodiscard]] bool empty() const { return pythons_.empty(); }
    /// Throws if Python would import something else in a wheel's place.
    void require_wheels_found(const MergedView& after, const RunSettings& image) const;

private:
    /// The key is the interpreter's path.
    std::map<ImagePath, PythonEnvironment> pythons_;
    std::vector<ProvidedModules> wheels_;
};

/// Gives the home of the image's user, or "" if the user is missing, as a later step may add it.
std::string home_in(const MergedView& files, const RunSettings& image);

PythonStart python_start_in(const MergedView& files, const RunSettings& image);

}  // namespace graft
