#pragma once

#include <string>

#include "recipe/starter/project.hpp"

namespace graft {

/// The text of a first recipe for the project, with comments for a reader who is new to recipes.
/// An empty `base` stands for the project's Dockerfile, or else for an image that suits it.
std::string starter_recipe(const ProjectSurvey& project, const std::string& base);

}  // namespace graft
