#include <fmt/core.h>

#include "cli/build_workspace.hpp"
#include "cli/commands.hpp"
#include "cli/flags/build_flags.hpp"
#include "cli/flags/build_output.hpp"
#include "cli/flags/dockerfile_flags.hpp"
#include "cli/flags/local_checks.hpp"
#include "cli/flags/recipe_flags.hpp"
#include "cli/flags/values.hpp"
#include "cli/help/failed_checks.hpp"
#include "cli/output.hpp"
#include "publish/build_and_name.hpp"
#include "store/local_names.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

Console::Progress parse_progress(const std::string& text) {
    if (!is_one_of(text, {"auto", "tty", "plain", "quiet", "none"})) {
        throw Error::bad_input("graft cannot honour '{}'", text)
            .with_hint("use auto, plain or quiet");
    }
    if (text == "quiet" || text == "none") {
        return Console::Progress::Quiet;
    }
    return text == "plain" ? Console::Progress::Plain : Console::Progress::Auto;
}

void refuse_attestation(const std::string& text) {
    if (!is_one_of(to_lower(text), {"false", "0"})) {
        throw Error::bad_input("'build' attaches none").with_hint("'graft publish' does");
    }
}

struct BuildFlags {
    explicit BuildFlags(CommandLine& line)
        : recipe(line), pull(line), dockerfile(line), checks(line) {
        recipe.declare_operand(
            line,
            "A shipped recipe, a file ending in .yaml or .yml, or a directory with a Dockerfile (default: graft.yaml)");
        declare_build_options(line, build);
        line.flag("-t,--tag NAME", "A name for the image (repeatable; default: the recipe's name)",
                  names);
        line.flag("--push", "Also send it to the registry of each name", push);
        line.flag("-o,--output DEST",
                  "Also export it, as to oci:DIR[:TAG], or its files with type=local,dest=DIR",
                  [&](const std::string& text) {
                      output = BuildOutput::parse(text, !line.acts_as_docker());
                  });
        line.flag("--iidfile FILE", "Write its digest to this file", id_file);
        line.flag("--metadata-file FILE", "Write its digests and names to this file, as JSON",
                  metadata_file);
        line.flag("--progress auto|plain|quiet", "How progress is shown",
                  into(progress, parse_progress));
        line.flag("-q,--quiet", "Show no progress, and print only its digest", is_quiet);
        bool always_holds = true;
        line.flag("--load", "Put it in the local store, as is always done", always_holds);
        line.flag("--rm", "Remove the build's containers, as is always done", always_holds);
        line.flag("--force-rm", "The same", always_holds);
        line.flag("--provenance false", "Attach no provenance, as 'build' never does",
                  refuse_attestation);
        line.flag("--sbom false", "The same for an SBOM", refuse_attestation);
        declare_sharing(line, build.use_shared_indexes);
        declare_laziness(line);
        line.parse([&] { checks.begin(); });
        // buildx would make several outputs or images, so the last value must not just win.
        line.require_once("--output");
        line.require_once("--platform");
        if (pull.is_never()) {
            throw line.usage_error("a build cannot honour --pull=never");
        }
        append(names, output.names);
        push = push || output.pushes;
        if (checks.is_wanted() && (push || output.location || !output.is_image)) {
            throw Error::bad_input("--check builds into the local store alone")
                .with_hint("'graft publish' pushes an image once its checks have passed");
        }
    }

    RecipeFlags recipe;
    PullFlag pull;
    DockerfileFlags dockerfile;
    LocalChecks checks;
    Strings names;
    bool push = false;
    BuildOutput output;
    std::string id_file;
    std::string metadata_file;
    Console::Progress progress = Console::Progress::Auto;
    bool is_quiet = false;
    BuildOptions build;
};

/// Without a `fallback`, an image that was given no name gets none.
std::vector<Location> names_for_build(const std::string& fallback, const BuildFlags& arguments) {
    if (arguments.push && arguments.names.empty()) {
        throw Error::bad_input("--push needs to know where to")
            .with_hint("add -t REGISTRY/NAME:TAG");
    }
    std::vector<Location> names;
    for (const std::string& text :
         arguments.names.empty() && arguments.output.is_image && !fallback.empty()
             ? Strings{fallback}
             : arguments.names) {
        const auto [repository, selector] = parse_local_name(text);
        require_no_digest(selector, text);
        if (arguments.push && !text.starts_with("local:")) {
            names.push_back({.place = InRegistry{repository}, .selector = selector});
        }
        names.push_back({.place = InStore{repository}, .selector = selector});
    }
    if (const auto& location = arguments.output.location) {
        names.push_back(*location);
    }
    return names;
}

/// An earlier build's file must not pass for this one's, and a wrong path should cost no build. A
/// pipe, a device or a link stays what it is.
void clear_result_file(const std::string& file) {
    if (!file.empty() && (!path_exists(file) || fs::is_regular_file(file))) {
        write_file(file, "");
        if (!fs::is_symlink(file)) {
            fs::remove(file);
        }
    }
}

void write_result_files(const Image& image, const std::vector<Location>& names,
                        const BuildFlags& arguments) {
    if (!arguments.id_file.empty()) {
        write_file(arguments.id_file, image.digest().str());
    }
    if (arguments.metadata_file.empty()) {
        return;
    }
    Strings full_names;
    for (const auto& [place, selector] : names) {
        if (const auto* local = std::get_if<InStore>(&place)) {
            full_names.push_back(fmt::format("{}:{}", local->name.str(), selector.tag_or_latest()));
        }
    }
    const Json metadata = {{"containerimage.digest", image.digest()},
                           {"containerimage.config.digest", image.manifest.config().digest},
                           {"containerimage.descriptor", image.manifest.descriptor()},
                           {"image.name", join(full_names, ",")}};
    write_file(arguments.metadata_file, pretty_json(metadata));
}

ExitStatus report_build(const Image& image, const std::vector<Location>& names,
                        bool prints_only_digest, Console& console) {
    Json details = {{"names", Json::array()}};
    if (names.empty()) {
        console.result(details, prints_only_digest ? image.digest().str() + "\n" : "");
        return ExitStatus::Done;
    }
    ImageOutcome outcome{
        .title = "Built", .name = display_name(names.front().place), .digest = image.digest()};
    for (const Location& name : names) {
        if (to_string(name.place) == to_string(names.front().place)) {
            outcome.tags.push_back(name.selector.tag_or_latest());
        }
        details["names"].push_back(
            fmt::format("{}:{}", to_string(name.place), name.selector.tag_or_latest()));
    }
    if (prints_only_digest && !console.wants_json()) {
        console.result(image.digest().str() + "\n");
        return ExitStatus::Done;
    }
    return report_image(outcome, details, console);
}

/// What would keep `publish` from tagging the image counts as a failure here too.
ExitStatus report_checked_build(const Results& results, const std::vector<Location>& names,
                                const std::string& directory, const RecipeOutline& recipe,
                                Console& console) {
    const Strings problems = concatenated(problems_in(results), results.unproven);
    Json details = results;
    details["names"] = transformed(names, [](const Location& name) {
        return fmt::format("{}:{}", to_string(name.place), name.selector.tag_or_latest());
    });
    report_image({.title = "Built and checked",
                  .name = results.image_name,
                  .digest = results.digest,
                  .checks = results.checks,
                  .problems = problems},
                 details, console);
    return report_failed_checks(
        {.problems = problems,
         .hint = results.blockers().empty()
                     ? "install what is missing, or give the step 'deps: false'"
                     : logs_hint(results, directory),
         .recipe = &recipe},
        results, console);
}

}  // namespace

ExitStatus build_command(CommandLine& line, Console& console) {
    BuildFlags arguments(line);
    console.set_progress(arguments.is_quiet ? Console::Progress::Quiet : arguments.progress);
    const std::string& operand = arguments.recipe.name;
    const bool is_context = arguments.dockerfile.is_context(operand);
    if (is_context && arguments.recipe.has_set_or_lock()) {
        throw Error::bad_input("--set and --lock are for a recipe")
            .with_hint("a Dockerfile takes --build-arg, and can be a recipe's base");
    }
    const LocalChecks& checks = arguments.checks;
    if (is_context && checks.is_wanted()) {
        throw Error::bad_input("--check runs a recipe's checks, and a Dockerfile has none")
            .with_hint("make the Dockerfile the 'base' of a recipe");
    }
    const auto request =
        is_context ? std::nullopt : std::optional(arguments.recipe.load(checks.directory()));
    RecipeOutline outline =
        request ? request->outline
                : RecipeOutline{.name = DockerfileFlags::name_for(operand), .has_dockerfile = true};
    if (checks.is_wanted()) {
        require_checks(outline.suite, operand);
    } else {
        outline.suite = {};
    }
    const std::vector<Location> names =
        names_for_build(line.acts_as_docker() ? "" : outline.name, arguments);
    arguments.build.created = source_date_epoch();
    clear_result_file(arguments.id_file);
    clear_result_file(arguments.metadata_file);

    BuildWorkspace opened(outline, console);
    Workspace& workspace = opened.workspace();
    const TempPath nothing = TempPath::directory(workspace.store().scratch());
    const auto [pinned, suite] = [&]() -> ResolvedRecipe {
        if (!request) {
            return {.pinned = pin_recipe(arguments.dockerfile.recipe_for(
                                             operand, !arguments.pull.is_set(), nothing.path()),
                                         {.platform = arguments.recipe.platform,
                                          .own_paths = {arguments.output.path()}},
                                         workspace)};
        }
        return checks.is_wanted() ? resolve_with_suite(request->file, request->options, workspace)
                                  : ResolvedRecipe{.pinned = resolve_recipe(
                                                       request->file, request->options, workspace)};
    }();
    checks.require_matches(suite);
    opened.lend_sandbox(arguments.build.commands);
    const std::optional<Sandbox>& sandbox = arguments.build.commands.sandbox;
    if (sandbox && suite.runs_commands()) {
        arguments.build.unpack = sandbox->tree_format();
    }
    arguments.build.keeps_failures = !line.acts_as_docker();
    const Image image = build_and_name(pinned, names, arguments.build, workspace);
    if (line.acts_as_docker() && arguments.names.empty() && arguments.output.is_image) {
        keep_without_name(image, RepositoryName::parse(outline.name), workspace.store());
    }
    if (!arguments.output.directory.empty()) {
        export_files(image, arguments.output.directory,
                     sandbox ? std::optional(sandbox->tree_format()) : std::nullopt, workspace);
    }
    write_result_files(image, names, arguments);
    if (checks.is_wanted()) {
        const Results results =
            checks.run(suite, image, display_name(names.front().place), pinned, sandbox, workspace);
        return report_checked_build(results, names, checks.directory(), outline, console);
    }
    return report_build(image, names, arguments.is_quiet, console);
}

}  // namespace graft
