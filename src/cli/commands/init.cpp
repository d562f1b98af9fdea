#include <fcntl.h>

#include "cli/commands.hpp"
#include "cli/flags/shared.hpp"
#include "cli/help/mixups.hpp"
#include "recipe/recipe_file.hpp"
#include "recipe/starter/starter.hpp"
#include "registry/location.hpp"
#include "support/json.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

Strings findings_of(const ProjectSurvey& project) {
    Strings found = concatenated(Strings{project.dockerfile, project.build_file}, project.wheels);
    append(found, Strings{project.has_requirements ? "requirements.txt" : "", project.tests,
                          project.is_checkout ? ".git" : ""});
    std::erase(found, "");
    return found;
}

}  // namespace

ExitStatus init_command(CommandLine& line, Console& console) {
    std::string base;
    line.flag(
        "--base IMAGE",
        "The image to start from; default: the Dockerfile's, or else python:3.12-slim for a Python project",
        [&](const std::string& name) {
            Location::parse(name);
            base = name;
        });
    line.parse();
    const std::string file = kDefaultRecipe;
    if (path_exists(file) || fs::is_symlink(file)) {
        throw Error::bad_input("{} exists already", file)
            .with_hint("build it with 'graft build', or move it away to get a new one");
    }
    const ProjectSurvey project = ProjectSurvey::of(fs::current_path());
    const std::string text = starter_recipe(project, base);
    const RecipeOutline outline = RecipeFile(text, file).outline({});
    write_all(open_file(file, O_WRONLY | O_CREAT | O_EXCL).get(), text, file);

    const Strings found = findings_of(project);
    if (!found.empty()) {
        console.note("found {}", join(found, ", "));
    }
    console.note(
        "wrote a recipe for the image '{}', on top of {}", outline.name,
        outline.has_dockerfile ? "the " + project.dockerfile : outline.parameters.at("base"));
    if (project.is_checkout) {
        console.note("graft's logs go to {}/, which belongs in .gitignore", kDefaultResults);
    }
    console.result({{"file", file}, {"name", outline.name}, {"found", found}}, file + "\n");
    console.note("next, build it and run its checks:  graft build --check");
    console.note("then push it and tag it:            graft publish --set to=REGISTRY/{}",
                 outline.name);
    return ExitStatus::Done;
}

}  // namespace graft
