#include "cli/help/mixups.hpp"

#include <fmt/core.h>

#include "cli/flags/values.hpp"
#include "recipe/shipped.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

bool is_existing_file(const fs::path& path) {
    std::error_code unreadable;
    return fs::is_regular_file(path, unreadable);
}

std::string hint_for_recipe(const std::string& name) {
    const fs::path path = name;
    for (const fs::path& meant :
         {fs::path(name + ".yaml"), fs::path(name + ".yml"), path / kDefaultRecipe}) {
        if (is_existing_file(meant)) {
            return fmt::format("did you mean '{}'?", meant.native());
        }
    }
    if (contains(to_lower(path.filename().native()), "dockerfile")) {
        return fmt::format("a Dockerfile is built with 'graft build -f {} .'", name);
    }
    if (is_existing_file(path / "Dockerfile")) {
        return fmt::format(
            "'graft build {}' builds its Dockerfile, and 'graft init' writes a recipe", name);
    }
    if (std::error_code unreadable; fs::exists(path, unreadable)) {
        return "name a file that ends in .yaml or .yml; 'graft init' writes one";
    }
    const std::string_view for_image =
        "for an image, use 'graft push', 'graft check' or 'graft init --base IMAGE'";
    if (!names_a_recipe(name)) {
        return fmt::format("name a .yaml or .yml file, or one of 'graft recipes'; {}", for_image);
    }
    const std::string nearest = suggest(name, transformed(shipped_recipes(), &ShippedRecipe::name));
    return nearest.ends_with('?') ? nearest : fmt::format("{}; {}", nearest, for_image);
}

}  // namespace

bool is_shipped_recipe(const std::string& name) {
    return contains(shipped_recipes(), name, &ShippedRecipe::name);
}

std::string default_recipe() {
    if (!path_exists(kDefaultRecipe)) {
        throw Error::bad_input("no recipe was named, and this directory has no {}", kDefaultRecipe)
            .with_hint("'graft init' writes one, and 'graft recipes' lists the shipped ones{}",
                       path_exists("Dockerfile") ? "; 'graft build .' builds the Dockerfile" : "");
    }
    return kDefaultRecipe;
}

Error not_a_recipe(const std::string& name) {
    return Error::bad_input("'{}' is not a recipe", name).with_hint(hint_for_recipe(name));
}

Error not_an_image(const std::string& recipe) {
    return Error::bad_input("'{}' is a recipe, and this command takes an image", recipe)
        .with_hint(
            "'graft build {}' makes its image and prints the name; --check also runs its checks",
            recipe);
}

Location parse_image_operand(const std::string& text) {
    if (names_a_yaml_file(text) && is_existing_file(text)) {
        throw not_an_image(text);
    }
    return Location::parse(text);
}

}  // namespace graft
