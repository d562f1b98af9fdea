#include "recipe/keys/schema.hpp"

#include "cli/commands.hpp"
#include "support/json.hpp"

namespace graft {

ExitStatus schema_command(CommandLine& line, Console& console) {
    line.parse();
    console.result(pretty_json(recipe_schema()));
    return ExitStatus::Done;
}

}  // namespace graft
