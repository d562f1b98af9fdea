#include "checks/job_matrix.hpp"
#include "cli/commands.hpp"
#include "cli/flags/recipe_flags.hpp"
#include "cli/flags/values.hpp"
#include "support/json.hpp"

namespace graft {

ExitStatus matrix_command(CommandLine& line, Console& console) {
    RecipeFlags recipe(line);
    Selection selection;
    std::string group_by;
    line.operand("RECIPE", "A shipped recipe, a file ending in .yaml or .yml, or a stage.json",
                 recipe.name);
    declare_selection(line, selection);
    line.flag("--group-by FIELD", "Make one job of the cells that agree in this field", group_by);
    line.parse();
    const Suite suite = [&] {
        if (names_a_json_file(recipe.name)) {
            return recipe.load_stage(recipe.name).suite;
        }
        const RecipeRequest request = recipe.load();
        Workspace workspace(Store::default_home(), console);
        return resolve_suite(request.file, request.options, workspace).for_runners();
    }();
    require_checks(suite, recipe.name);
    selection.require_matches(suite.checks);
    // $GITHUB_OUTPUT needs the matrix on one line.
    console.result(compact_json(job_matrix(suite, selection, group_by)) + "\n");
    return ExitStatus::Done;
}

}  // namespace graft
