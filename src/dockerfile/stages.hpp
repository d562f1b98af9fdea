#pragma once

#include "dockerfile/dockerfile.hpp"
#include "recipe/recipe.hpp"
#include "registry/image.hpp"
#include "support/progress.hpp"

namespace graft {

/// An image that is there already, or steps on top of an earlier stage.
struct StagePlan {
    std::string name;
    std::variant<Image, std::size_t> start;
    std::vector<Step> steps;
};

/// Takes a name as FROM has it, which may be "scratch", and the platform that FROM asks for.
using ImageLoader = std::function<Image(const std::string&, const std::optional<Platform>&)>;

/// Whether the value of a `--build-context` is a directory, and not an image or a URL.
bool is_directory_context(std::string_view value);

/// The stages that the target needs, each after those that it uses. The target is the last.
std::vector<StagePlan> plan_stages(const Dockerfile& dockerfile, const DockerfileBase& settings,
                                   const Platform& platform, const ImageLoader& load,
                                   Reporter& reporter);

}  // namespace graft
