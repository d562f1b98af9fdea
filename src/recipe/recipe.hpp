#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "recipe/checks/suite.hpp"
#include "recipe/input.hpp"
#include "recipe/step.hpp"
#include "registry/location.hpp"

// A recipe whose look-ups are done, without the parts that `if` turned off.
namespace graft {

using Parameters = std::map<std::string, std::string>;

/// A base that is built from a Dockerfile first.
struct DockerfileBase {
    /// Both paths start in the recipe's directory, or in an input's tree.
    std::string file;
    std::string context;
    /// Empty for the last stage.
    std::string target;
    Parameters arguments;
    /// The values of `--build-context`, by name.
    Parameters contexts;
    /// If this is set, it is the Dockerfile, and `file` is only its name for messages.
    std::optional<std::string> text;
    /// Whether FROM takes the store's image before the registry's.
    bool prefers_local = false;
    /// This is `Step::accepts_unmet` for all of its instructions.
    bool accepts_unmet = false;
};

struct PublishSettings {
    Place to;
    Strings tags;
    Strings floating;
    /// The values of `date` and `time`, if the tags use them.
    Parameters stamps;
};

/// What to build and where to publish it. The checks are apart, in a `Suite`.
struct Recipe {
    /// The name is always valid for an image.
    std::string name;
    fs::path directory;
    Parameters parameters;
    std::vector<Input> inputs;
    /// The base is absent for `scratch`, and for a Dockerfile that is not pinned yet.
    std::optional<Location> base;
    std::optional<DockerfileBase> dockerfile;
    /// The top-level `config` is the last step.
    std::vector<Step> steps;
    PublishSettings publish;
};

/// A valid name for an image, from that of a file or directory.
std::string image_name_after(std::string_view file);

}  // namespace graft
