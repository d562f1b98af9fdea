#pragma once

#include "registry/image_config.hpp"
#include "runtime/container_options.hpp"
#include "runtime/rooted_directory.hpp"
#include "runtime/sandbox.hpp"

namespace graft {

/// The settings that every process of a container starts with, unless it is told otherwise.
struct ProcessDefaults {
    EnvList env;
    std::string user;
    std::string workdir;
    /// The groups to join beyond the user's own, by name or number.
    Strings groups;

    static ProcessDefaults of(const RunSettings& image);
    /// Reads the files and the host's variables that `options` names.
    [[nodiscard]] ProcessDefaults overridden(const ProcessOptions& options) const;
};

struct StreamsWanted {
    bool terminal = false;
    bool input = false;
};

/// A command to run in a container, with nothing left to look up.
struct ProcessSpec {
    Strings command;
    EnvList env;
    ImagePath workdir;
    Account account;
    /// The user whom the settings name. With a single id, `account` is root instead.
    Account named_account;
    bool terminal = false;
};

/// With a single id every process is root, with its user's HOME.
ProcessSpec plan_process(Strings command, const ProcessDefaults& settings, bool terminal,
                         const RootedDirectory& root, const Sandbox& sandbox);

/// Throws if `user` cannot be honoured: with a single id, only root, the usual user and the
/// host's own can.
void require_possible_user(const std::string& user, const std::string& usual,
                           const RootedDirectory& root, const Sandbox& sandbox);

}  // namespace graft
