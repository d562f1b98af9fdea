#pragma once

#include "recipe/recipe.hpp"
#include "runtime/process_spec.hpp"
#include "runtime/runc.hpp"

namespace graft {

/// What is kept of how a container was made. The rest is in its bundle.
struct ContainerRecord {
    std::string name;
    /// As the user named it.
    std::string image;
    UnixTime created = 0;
    std::string id_mapping;
    bool auto_remove = false;
    StreamsWanted streams;
    ProcessDefaults process;
    std::vector<std::string> entrypoint;
    std::vector<std::string> cmd;
    std::string stop_signal;
    std::vector<ImagePath> mount_points;
    /// What `repro` made it for; empty if `repro` did not make it.
    std::string subject;
    /// What `repro` starts it with again, and tells the user each time.
    ContainerSettings settings;
    std::string notice;

    static ContainerRecord parse(std::string_view text, std::string_view what);
    [[nodiscard]] std::string str() const;
    [[nodiscard]] std::vector<std::string> command() const;
};

}  // namespace graft
