#include "cli/flags/shared.hpp"

#include "cli/flags/values.hpp"
#include "dockerfile/values.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Errors quote only the id, since the rest of `text` may hold the secret by mistake.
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
        throw Error::bad_input("it takes id=ID,src=FILE or id=ID,env=VARIABLE");
    }
    const std::string source = file.empty() ? id : file;
    const Variables host = host_environment();
    const auto found = host.find(variable.empty() ? source : variable);
    if (found != host.end() && (is_variable || file.empty())) {
        return {id, found->second};
    }
    if (is_variable) {
        throw Error::bad_input("the variable for '{}' is not set", id);
    }
    return {id, read_file(source)};
}

}  // namespace

PullFlag::PullFlag(CommandLine& line) {
    line.add(
        {{.name = "pull",
          .help = "Use the registry's image even if the store has that name",
          .apply =
              [this](const std::string& when) { is_set_ = when == "true" || when == "always"; },
          .optional_values = {"always", "missing"}}});
}

Location PullFlag::locate(const std::string& image, Workspace& workspace) const {
    const Location location = Location::parse(image);
    return is_set_ ? location : workspace.prefer_local(location);
}

void declare_platform(CommandLine& line, std::optional<Platform>& platform) {
    line.flag("--platform OS/ARCH", "The image to take from a multi-platform one",
              into(platform, Platform::parse));
}

void declare_results(CommandLine& line, std::string& directory) {
    directory = kDefaultResults;
    line.flag("--results DIR", "Where result.json and the logs go (default: graft-results)",
              directory);
}

void declare_sharing(CommandLine& line, bool& shares_indexes) {
    line.negation("--no-share-index", "Neither read nor write layer indexes in registries",
                  shares_indexes);
}

void declare_laziness(CommandLine& line) {
    line.add({{.name = "no-lazy",
               .help = "Read and verify every layer whole before using its files",
               .apply = [](const std::string& is_set) {
                   setenv(kLazyVariable, is_set == "true" ? "0" : "1", 1);
               }}});
    line.repeatable("--index-from REPOSITORY", "Also take layer indexes from there (repeatable)",
                    [](const std::string& name) {
                        RepositoryName::parse(name);
                        const std::string all =
                            environment_variable(kIndexesVariable).value_or("") + " " + name;
                        setenv(kIndexesVariable, all.c_str(), 1);
                    });
}

void declare_force(CommandLine& line, bool& force) {
    line.flag("--force", "Move fixed tags, and move floating ones to an older commit", force);
}

void declare_selection(CommandLine& line, Selection& selection) {
    line.flag("--only GLOB", "Just the checks with such a name (repeatable)", selection.only);
    line.flag("--cell ID", "Just this cell (repeatable)", selection.cells);
    line.repeatable("--where FIELD=GLOB", "Just the cells with such a field (repeatable)",
                    [&selection](const std::string& text) {
                        const auto [field, glob] = parse_assignment(text, "FIELD=GLOB");
                        selection.where[field].push_back(glob);
                    });
}

void declare_check_options(CommandLine& line, CheckOptions& options) {
    declare_selection(line, options.selection);
    line.flag("--retry-known-bad",
              "Run what is known-bad without gating on it, and say what passes now",
              options.retry_known_bad);
}

void declare_command_options(CommandLine& line, CommandOptions& options) {
    line.negation("--no-cache", "Run every command of the build again", options.use_cache);
    line.flag("--network MODE", "For those commands: host (the default) or none",
              into(options.network, parse_build_network));
    line.repeatable("--secret id=ID,src=FILE",
                    "For a Dockerfile's RUN --mount; env=NAME takes a variable (repeatable)",
                    [&options](const std::string& text) {
                        const auto [id, value] = read_secret(text);
                        options.secrets[id] = value;
                    });
}

}  // namespace graft
