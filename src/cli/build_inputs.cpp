#include "cli/build_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "dockerfile/values.hpp"
#include "recipe/shipped.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

bool names_a_context(const Arguments& arguments) {
    const std::string& name = arguments.recipe;
    return !arguments.dockerfile.empty() ||
           (fs::is_directory(name) &&
            std::ranges::count(shipped_recipes(), name, &ShippedRecipe::name) == 0);
}

Parameters build_arguments_from(const std::vector<std::string>& assignments) {
    const Variables host = host_environment();
    Parameters values;
    for (const std::string& assignment : assignments) {
        const Cut parts = cut(assignment, "=");
        const std::string name(parts.before);
        if (name.empty()) {
            throw Error(ErrorKind::BadInput,
                        "--build-arg takes NAME=VALUE, or the NAME of a variable");
        }
        if (parts.found || host.contains(name)) {
            values[name] = parts.found ? std::string(parts.after) : host.at(name);
        }
    }
    return values;
}

/// Nothing of `text` but the id is quoted, since it may hold the secret by mistake.
std::pair<std::string, std::string> read_secret(std::string_view text) {
    std::map<std::string_view, std::string> options;
    for (const std::string_view option : split(text, ',')) {
        const Cut parts = cut(option, "=");
        options[parts.before == "source" ? "src" : parts.before] = parts.after;
    }
    const std::string id = options["id"];
    const std::string file = options["src"];
    const std::string variable = options["env"];
    const bool is_variable = options["type"] == "env" || !variable.empty();
    constexpr std::size_t kKnownOptions = 4;
    if (id.empty() || options.size() > kKnownOptions ||
        (!is_variable && !options["type"].empty() && options["type"] != "file")) {
        throw Error(ErrorKind::BadInput, "it takes id=ID,src=FILE or id=ID,env=VARIABLE");
    }
    const std::string source = file.empty() ? id : file;
    const Variables host = host_environment();
    const auto found = host.find(variable.empty() ? source : variable);
    if (found != host.end() && (is_variable || file.empty())) {
        return {id, found->second};
    }
    if (is_variable) {
        throw Error(ErrorKind::BadInput, fmt::format("the variable for '{}' is not set", id));
    }
    return {id, read_file(source)};
}

}  // namespace

std::optional<Recipe> dockerfile_recipe_from(const Arguments& arguments) {
    if (!names_a_context(arguments)) {
        if (!arguments.build_arguments.empty() || !arguments.target.empty()) {
            throw Error(
                ErrorKind::BadInput,
                fmt::format("--build-arg and --target are for a Dockerfile, and {} is no directory",
                            arguments.recipe),
                "a recipe takes --set");
        }
        return std::nullopt;
    }
    if (!arguments.assignments.empty() || !arguments.lock.empty()) {
        throw Error(ErrorKind::BadInput, "--set and --lock are for a recipe",
                    "a Dockerfile takes --build-arg, and can be a recipe's base");
    }
    const fs::path context = arguments.recipe;
    return Recipe{.name = image_name_after(
                      fs::weakly_canonical(fs::absolute(context / ".")).filename().native()),
                  .directory = ".",
                  .dockerfile = DockerfileBase{
                      .file = arguments.dockerfile.empty() ? (context / "Dockerfile").native()
                                                           : arguments.dockerfile,
                      .context = context,
                      .target = arguments.target,
                      .arguments = build_arguments_from(arguments.build_arguments),
                      .prefers_local = !arguments.pull}};
}

CommandOptions command_options_from(const Arguments& arguments) {
    CommandOptions options{.use_cache = !arguments.no_cache,
                           .network = parse_build_network(arguments.network)};
    for (const std::string& text : arguments.secrets) {
        const auto [id, value] = in_context("--secret", [&] { return read_secret(text); });
        options.secrets[id] = value;
    }
    return options;
}

EarlySandbox::EarlySandbox(const Recipe& outline, const Suite& checks) {
    if (!checks.checks.empty()) {
        sandbox_ = Sandbox::enter(mapping_for_checks(checks));
    } else if (std::ranges::any_of(outline.steps, &Step::runs_a_command)) {
        sandbox_ = Sandbox::enter(IdMapping::Widest);
    } else if (outline.dockerfile) {
        best_effort([&] { sandbox_ = Sandbox::enter(IdMapping::Widest); },
                    [&](const Error& /*kept*/) { refusal_ = std::current_exception(); });
    }
}

std::optional<Sandbox> EarlySandbox::for_build(const PinnedRecipe& pinned) const {
    if (refusal_ && pinned.runs_commands()) {
        std::rethrow_exception(refusal_);
    }
    return sandbox_;
}

}  // namespace graft
