#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "recipe/checks/suite.hpp"
#include "recipe/input.hpp"
#include "recipe/step.hpp"
#include "registry/location.hpp"

// A recipe with its look-ups done, and with what `if` left out gone.
namespace graft {

using Parameters = std::map<std::string, std::string>;

/// A base that is built first.
struct DockerfileBase {
    /// Paths from the recipe's directory, or in an input's tree.
    std::string file;
    std::string context;
    /// Empty for the last stage.
    std::string target;
    Parameters arguments;
    /// Whether FROM takes an image of the store before the registry's.
    bool prefers_local = false;
};

struct PublishSettings {
    Place to;
    std::vector<std::string> tags;
    std::vector<std::string> floating;
    /// `date` and `time`, as far as they were looked up.
    Parameters stamps;
};

struct Recipe {
    /// Valid as an image's name.
    std::string name;
    /// Where relative paths start.
    std::filesystem::path directory;
    Parameters parameters;
    std::vector<Input> inputs;
    /// Nothing for `scratch`, and for a Dockerfile that is not pinned yet.
    std::optional<Location> base;
    std::optional<DockerfileBase> dockerfile;
    /// The top-level `config` is the last of them.
    std::vector<Step> steps;
    Suite suite;
    /// Whether the suite may look up an input.
    bool checks_use_inputs = false;
    PublishSettings publish;
};

/// A valid name for an image, from that of a file or directory.
std::string image_name_after(std::string_view file);

}  // namespace graft
