#pragma once

#include "cli/commands.hpp"
#include "cli/docker/format_flag.hpp"
#include "containers/container.hpp"

// `inspect`, in Docker's manner.
namespace graft {

using Describer = std::function<nlohmann::json(const std::string&)>;

/// Prints the documents of the names that have one, and an error for each of the others.
ExitStatus print_documents(const Strings& names, const FormatFlag& format,
                           const Describer& describe, Console& console);

nlohmann::json describe_local_image(const std::string& name, Workspace& workspace);
nlohmann::json describe_container(const std::string& name);

/// Finds a container by its name, or by at least the short form of its id.
std::optional<Container> container_called(const std::string& name);

}  // namespace graft
