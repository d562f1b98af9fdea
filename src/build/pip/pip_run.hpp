#pragma once

#include "build/pip/chosen_wheel.hpp"
#include "build/pip/index_logins.hpp"
#include "build/run/command.hpp"
#include "layers/python/environment.hpp"

namespace graft {

struct PipQuestion {
    std::vector<Layer> layers;
    /// The image's settings, with the `HOME` of its user.
    RunSettings image;
    ImagePath interpreter;
    const Requirements* wanted = nullptr;
    std::vector<RequirementLine> lines;
    const IndexLogins* logins = nullptr;
    /// What pip is shown in place of these files of the image.
    std::map<ImagePath, std::string> stand_ins;
};

/// One `pip install --dry-run` by the image's own pip, in a container that is thrown away.
class PipRun : NonMovable {
public:
    /// Throws unless pip finds a wheel for everything.
    PipRun(const PipQuestion& question, const CommandOptions& options, Workspace& workspace);

    [[nodiscard]] const std::vector<ChosenWheel>& chosen() const { return chosen_; }
    /// Returns the copy of a wheel that pip downloaded, if it did. It lasts as long as this object.
    [[nodiscard]] std::optional<fs::path> download_of(const ChosenWheel& wheel) const;

private:
    TempPath directory_;
    std::vector<ChosenWheel> chosen_;
    /// The paths of pip's downloads, by their names.
    std::multimap<std::string, fs::path> downloads_;
};

}  // namespace graft
