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

/// Whether a container has that name, or an id of which that is at least `shortest_id` digits.
bool is_container(std::string_view name, std::size_t shortest_id);

}  // namespace graft
