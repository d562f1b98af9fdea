#pragma once

#include "layers/content/spool.hpp"
#include "layers/python/hiding.hpp"
#include "layers/python/uninstall.hpp"
#include "layers/python/wheel.hpp"
#include "support/progress.hpp"

namespace graft {

/// Installs and uninstalls the projects of one step, reading the environment once for all of them.
class EnvironmentEditor : NonMovable {
public:
    enum class Removing : std::uint8_t {
        ListedFiles,  ///< As pip does.
        OwnFiles,     ///< With the modules that a project compiled, and without what others list.
    };

    EnvironmentEditor(PythonEnvironment python, Removing removing, ChangeSet& changes,
                      const fs::path& scratch, Reporter& reporter);

    /// Does what `pip install --no-deps --no-compile --force-reinstall` would do inside the image.
    /// Without an owner, the files go to the owner of site-packages.
    ProvidedModules install(const Wheel& wheel, std::optional<Owner> owner);
    /// Returns false if the project is not installed.
    bool uninstall(std::string_view name);

private:
    Claims& claims();
    Removal remove(const std::string& project);
    void warn_of_overwriting(const std::string& project, const SourceTree& files);
    void report(const std::string& project, const Removal& removal) const;

    PythonEnvironment python_;
    Removing removing_;
    ChangeSet* changes_;
    Reporter* reporter_;
    Spool spool_;
    /// The projects that were there at the start and have not been removed, by name.
    std::map<std::string, std::vector<InstalledProject>> installed_;
    /// The claims are read when a project is first replaced or overwritten.
    std::optional<Claims> claims_;
};

}  // namespace graft
