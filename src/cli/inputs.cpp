#include "cli/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "recipe/shipped.hpp"
#include "support/text/strings.hpp"

namespace graft {

namespace {

bool is_recipe_file(const std::string& name) {
    const std::string lower = to_lower(name);
    return lower.ends_with(".yaml") || lower.ends_with(".yml");
}

RecipeFile recipe_file_from(const std::string& name) {
    if (is_recipe_file(name)) {
        return RecipeFile::load(name);
    }
    if (!names_a_recipe(name)) {
        throw Error(
            ErrorKind::BadInput, fmt::format("'{}' is not a recipe", name),
            "name a file that ends in .yaml or .yml, or one of 'graft recipes'; a Dockerfile is built with 'graft build -f FILE DIRECTORY'");
    }
    return {shipped_recipe(name).text, name};
}

Parameters parameters_from(const Arguments& arguments) {
    Parameters overrides;
    for (const std::string& assignment : arguments.assignments) {
        const Cut parts = cut(assignment, "=");
        if (!parts.found) {
            throw Error(ErrorKind::BadInput,
                        fmt::format("--set: '{}' is not NAME=VALUE", assignment));
        }
        overrides[std::string(parts.before)] = parts.after;
    }
    return overrides;
}

}  // namespace

bool names_a_recipe(const std::string& name) {
    return is_recipe_file(name) ||
           (name.find_first_of("/:@") == std::string::npos && name != "." && name != "..");
}

bool names_a_json_file(const std::string& name) {
    return to_lower(name).ends_with(".json");
}

Candidate stage_from(const std::string& file, const Arguments& arguments) {
    if ((!arguments.recipe.empty() && arguments.recipe != file) || !arguments.assignments.empty() ||
        !arguments.lock.empty()) {
        throw Error(ErrorKind::BadInput,
                    "a stage has its checks, so it takes no --recipe, --set or --lock",
                    "give those to 'publish --stage'");
    }
    return Candidate::load(file);
}

Suite suite_for(RecipeRequest request, const std::optional<BuildRecord>& record,
                Workspace& workspace) {
    const auto is_carried = [&](const Input& input) {
        return record && record->lock.inputs.contains(input.name);
    };
    if (record && !request.options.lock &&
        std::ranges::all_of(request.outline.inputs, is_carried)) {
        request.options.lock = record->lock;
    }
    return resolve_suite(request.file, request.options, workspace);
}

CheckOptions check_options_from(const Arguments& arguments) {
    CheckOptions options{.selection = {.only = arguments.only, .cells = arguments.cells},
                         .retry_known_bad = arguments.retry_known_bad};
    for (const std::string& condition : arguments.where) {
        const Cut parts = cut(condition, "=");
        if (!parts.found) {
            throw Error(ErrorKind::BadInput,
                        fmt::format("--where: '{}' is not FIELD=GLOB", condition));
        }
        options.selection.where[std::string(parts.before)].emplace_back(parts.after);
    }
    return options;
}

std::chrono::seconds age_from(const std::string& text) {
    if (is_digit(text.back())) {  // "30" meant as days would remove nearly everything
        throw Error(ErrorKind::BadInput, fmt::format("--older-than: '{}' needs a unit", text),
                    "write one such as 12h, 30d or 4w");
    }
    return in_context("--older-than", [&] { return parse_duration(text); });
}

RecipeRequest recipe_from(const Arguments& arguments, std::string_view fallback) {
    RecipeFile file = arguments.recipe.empty() && !fallback.empty()
                          ? RecipeFile(fallback, "the default recipe")
                          : recipe_file_from(arguments.recipe);
    ResolveOptions options{.parameters = parameters_from(arguments),
                           .platform = platform_from(arguments),
                           .own_paths = {arguments.results, arguments.lock, arguments.lock_output}};
    if (!arguments.lock.empty()) {
        options.lock = Lock::parse(
            in_context("--lock", [&] { return read_text_file(arguments.lock); }), arguments.lock);
    }
    Recipe outline = file.outline(parameters_for(file, options));
    return {.file = std::move(file), .options = std::move(options), .outline = std::move(outline)};
}

std::optional<Platform> platform_from(const Arguments& arguments) {
    return arguments.platform.empty() ? std::nullopt
                                      : std::optional(Platform::parse(arguments.platform));
}

JobOptions job_options_from(const Arguments& arguments) {
    constexpr std::uint64_t kEndOfYear9999 = 253'402'300'799;
    JobOptions options{.share_indexes = !arguments.no_share_index};
    if (const auto text = environment_variable("SOURCE_DATE_EPOCH")) {
        const auto seconds = parse_unsigned(trim(*text));
        if (!seconds || *seconds > kEndOfYear9999) {
            throw Error(ErrorKind::BadInput, fmt::format("SOURCE_DATE_EPOCH is '{}'", *text),
                        "set it to a number of seconds since 1970, or unset it");
        }
        options.created = static_cast<UnixTime>(*seconds);
    }
    return options;
}

Location image_from(const Arguments& arguments, Workspace& workspace) {
    const Location location = Location::parse(arguments.image);
    return arguments.pull ? location : workspace.prefer_local(location);
}

Reference local_name_from(const std::string& text) {
    std::string_view name = text;
    if (name.starts_with("oci:") || name.starts_with("docker-archive:") ||
        name.starts_with("docker-daemon:")) {
        throw Error(ErrorKind::BadInput, fmt::format("'{}' is not a name in the local store", text),
                    "write NAME[:TAG]; 'build -o' and 'copy' write to other places");
    }
    consume_prefix(name, "local:");
    return Reference::parse(name);
}

void require_no_digest(const Selector& selector, const std::string& name) {
    if (selector.digest) {
        throw Error(ErrorKind::BadInput, fmt::format("a new image cannot be named {}", name),
                    "leave out the digest");
    }
}

void require_checks(const Suite& suite, const std::string& source) {
    if (suite.checks.empty()) {
        throw Error(ErrorKind::BadInput, fmt::format("{} has no checks to run", source),
                    "add some under 'checks'");
    }
}

void refuse_stray_recipe_flags(const Arguments& arguments) {
    if (arguments.recipe.empty() && (!arguments.assignments.empty() || !arguments.lock.empty())) {
        throw Error(ErrorKind::BadInput, "--set and --lock need a recipe",
                    "leave them out, or add --recipe");
    }
}

}  // namespace graft
