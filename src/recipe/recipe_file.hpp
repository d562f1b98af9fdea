#pragma once

#include <functional>

#include "recipe/recipe.hpp"
#include "support/text/yaml.hpp"

namespace graft {

class SuiteFiles;

/// What a recipe's look-ups are answered with.
struct LookUps {
    /// In place of the defaults.
    Parameters parameters;
    /// Asked for each input in turn, so one may use those before it.
    std::function<InputFields(const Input&)> input;
    /// `date` and `time`. What is absent comes from the clock.
    Parameters stamps;
    /// Without them the suite is only an outline: see `SuiteContext`.
    SuiteFiles* files = nullptr;
};

/// A recipe as it was written.
class RecipeFile {
public:
    static RecipeFile load(const std::filesystem::path& file);
    /// `file` is for messages and the default name. Relative paths start in its directory.
    RecipeFile(std::string_view text, std::filesystem::path file);

    [[nodiscard]] std::filesystem::path directory() const;
    [[nodiscard]] Parameters defaults() const;
    [[nodiscard]] Recipe expand(const LookUps& look_ups) const;
    /// With placeholders for its inputs. That finds a mistake before anything is asked of a server.
    [[nodiscard]] Recipe outline(const Parameters& parameters) const;

private:
    std::filesystem::path file_;
    YamlNode document_;
};

}  // namespace graft
