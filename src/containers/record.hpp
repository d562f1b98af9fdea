#pragma once

#include "recipe/recipe.hpp"
#include "runtime/process_spec.hpp"
#include "runtime/runc.hpp"

namespace graft {

/// The stored record of how a container was made. The rest is in its bundle.
struct ContainerRecord {
    std::string name;
    /// The image's name, as the user wrote it.
    std::string image;
    UnixTime created = 0;
    std::string id_mapping;
    bool auto_remove = false;
    StreamsWanted streams;
    ProcessDefaults process;
    Strings entrypoint;
    Strings cmd;
    std::string stop_signal;
    std::vector<ImagePath> mount_points;
    /// The name of the subject that `repro` made the container for, if it did.
    std::string subject;
    /// `repro` starts the container with these settings again, and shows the notice each time.
    ContainerSettings settings;
    std::string notice;

    static ContainerRecord parse(std::string_view text, std::string_view what);
    [[nodiscard]] std::string str() const;
    [[nodiscard]] Strings command() const;
};

}  // namespace graft
