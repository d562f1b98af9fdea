#pragma once

#include <functional>

#include "recipe/recipe.hpp"
#include "support/text/yaml.hpp"

namespace graft {

class SuiteFiles;

/// The answers to a recipe's look-ups.
struct LookUps {
    Parameters parameters;
    /// Answers each input in turn, so that one may use those before it. Without this function,
    /// the inputs get placeholders.
    std::function<InputFields(const Input&)> input;
    /// `date` and `time`. An absent one comes from the clock.
    Parameters stamps;
};

/// What a recipe tells before any server is asked or any other file is read. A value that comes
/// from an input is a placeholder, and a matrix that comes from a file has no cells.
struct RecipeOutline {
    std::string name;
    Parameters parameters;
    std::vector<Input> inputs;
    std::vector<Step> steps;
    bool has_dockerfile = false;
    Suite suite;
    PublishSettings publish;
    bool checks_use_inputs = false;
};

struct DeclaredParameter {
    std::string name;
    std::string fallback;
    /// The comment beside or above the parameter, if there is one.
    std::string meaning;
};

/// A recipe as it was written.
class RecipeFile {
public:
    /// Only this follows `extends`, so a recipe that an image carries can name no file of the host.
    static RecipeFile load(const fs::path& file);
    /// `file` is for messages and the default name. Relative paths start in its directory.
    RecipeFile(std::string_view text, fs::path file);

    [[nodiscard]] fs::path directory() const;
    [[nodiscard]] Parameters defaults() const;
    /// The parameters come in the recipe's order.
    [[nodiscard]] std::vector<DeclaredParameter> parameters() const;
    /// Each of these three parses the whole recipe, and throws for a mistake in any part.
    [[nodiscard]] RecipeOutline outline(const Parameters& parameters) const;
    [[nodiscard]] Recipe expand(const LookUps& look_ups) const;
    [[nodiscard]] Suite expand_suite(const LookUps& look_ups, SuiteFiles& files) const;

private:
    [[nodiscard]] std::pair<Recipe, Suite> parse(const LookUps& look_ups, SuiteFiles* files) const;

    fs::path file_;
    YamlNode document_;
    Parameters meanings_;
};

}  // namespace graft
