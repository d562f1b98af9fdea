#include "cli/flags/shared.hpp"

#include "cli/flags/values.hpp"
#include "cli/help/mixups.hpp"
#include "support/text/strings.hpp"

namespace graft {

PullFlag::PullFlag(CommandLine& line) : line_(&line) {
    const auto apply = [this](const std::string& when) {
        when_ = is_one_of(when, {"true", "always"}) ? When::Always : When::Missing;
        when_ = when == "never" ? When::Never : when_;
    };
    line.add(
        {{.name = "pull",
          .help = "Use the registry's image even if the store has that name; =never forbids it",
          .apply = apply,
          .optional_values = {"always", "missing", "never"}}});
}

Location PullFlag::locate(const std::string& image, Workspace& workspace) const {
    const Catalog& catalog = workspace.store().catalog();
    if (const auto by_id = catalog.find_by_id(image); !by_id.empty()) {
        return {.place = InStore{by_id.front().name}, .selector = {.digest = by_id.front().digest}};
    }
    Location location = parse_image_operand(image);
    const auto* remote = std::get_if<InRegistry>(&location.place);
    if (remote == nullptr || when_ == When::Always) {
        return location;
    }
    const bool is_local = catalog.find(remote->name, location.selector).has_value();
    if (!is_local && is_shipped_recipe(image)) {
        throw not_an_image(image);
    }
    if (when_ == When::Never && !is_local) {
        throw Error::not_found(
            "the store has no image {}, and --pull=never keeps graft from the registry", image)
            .with_hint("run 'graft pull {}' first", image);
    }
    // In Docker a local name goes without saying, so the user is not told of it.
    return is_local && line_->acts_as_docker()
               ? Location{.place = InStore{remote->name}, .selector = location.selector}
               : workspace.prefer_local(location);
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
    line.flag("--force",
              "Move fixed tags, and give floating ones to an older, slower or rolled-back image",
              force);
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

void declare_jobs(CommandLine& line, std::size_t& jobs) {
    line.flag("-j,--jobs N", "Run this many cells at once, each on GPUs of its own (default: 1)",
              count_into(jobs, 1, 256));
}

void declare_check_options(CommandLine& line, CheckOptions& options) {
    declare_jobs(line, options.jobs);
    declare_selection(line, options.selection);
    line.flag("--retry-known-bad",
              "Run what is known-bad without gating on it, and say what passes now",
              options.retry_known_bad);
}

}  // namespace graft
