#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "recipe/sections.hpp"
#include "support/http/url.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::vector<std::string> at_least_one(const Value& value) {
    auto texts = value.texts();
    if (texts.empty()) {
        throw value.error(fmt::format("'{}' is empty", value.key()), "give it a value");
    }
    return texts;
}

Step::Action parse_wheel(const Value& value, const Fields& fields) {
    if (!value.is_map()) {
        return WheelStep{.from = at_least_one(value)};
    }

    return WheelStep{.from = at_least_one(fields.require("from")),
                     .match = fields["match"].text(),
                     .python = fields["python"].text(),
                     .owner = fields["owner"].text(),
                     .compile = fields.flag_or("compile", false)};
}

Step::Action parse_uninstall(const Value& value, const Fields& fields) {
    UninstallStep step;
    if (value.is_map()) {
        step = {.projects = at_least_one(fields.require("projects")),
                .python = fields["python"].text()};
    } else {
        step.projects = at_least_one(value);
    }
    for (const std::string& project : step.projects) {
        if (!is_word(project, "-_.")) {
            throw value.error(fmt::format("'{}' is not a project's name", project),
                              "write several as a list, and without versions");
        }
    }
    return step;
}

Step::Action parse_git(const Value& /*value*/, const Fields& fields) {
    const std::size_t history =
        fields["history"].choice({kGitHistories.begin(), kGitHistories.end()});
    return GitStep{.url = fields.require("url").nonempty_text(),
                   .ref = fields["ref"].text_or("HEAD"),
                   .to = fields.require("to").parsed(ImagePath::parse),
                   .owner = fields["owner"].text(),
                   .submodules = fields.flag_or("submodules", false),
                   .history = static_cast<GitHistory>(history),
                   .uncommitted = fields.flag_or("uncommitted", false),
                   .exclude = fields["exclude"].texts(),
                   .keeps_private = fields.flag_or("private", false),
                   .tags = fields.flag_or("tags", true),
                   .accepts_lfs_pointers = fields["lfs"].choice({"content", "pointers"}) == 1,
                   .keep = fields["keep"].texts(),
                   .built_from = fields["built-from"].texts(),
                   .accepts_stale = fields.flag_or("stale", false)};
}

TreeSettings parse_tree(const Fields& fields) {
    return {.from = fields.require("from").nonempty_text(),
            .to = fields.require("to").parsed(ImagePath::parse),
            .owner = fields["owner"].text(),
            .exclude = fields["exclude"].texts()};
}

Step::Action parse_copy(const Value& /*value*/, const Fields& fields) {
    CopyStep step{.tree = parse_tree(fields),
                  .to_directory = fields["to"].text().ends_with('/'),
                  .keeps_private = fields.flag_or("private", false)};
    if (Url::is_http(step.tree.from)) {
        throw fields["from"].error("'copy' takes local files only",
                                   "'unpack' and 'wheel' take URLs");
    }
    return step;
}

Step::Action parse_unpack(const Value& /*value*/, const Fields& fields) {
    return UnpackStep{.tree = parse_tree(fields)};
}

Step::Action parse_symlink(const Value& /*value*/, const Fields& fields) {
    return SymlinkStep{.path = fields.require("path").parsed(ImagePath::parse),
                       .target = fields.require("target").nonempty_text(),
                       .owner = fields["owner"].text()};
}

Step::Action parse_remove(const Value& value, const Fields& /*fields*/) {
    RemoveStep step;
    for (const std::string& path : at_least_one(value)) {
        step.paths.push_back(in_context(value.where(), [&] { return ImagePath::parse(path); }));
    }
    return step;
}

Step::Action parse_config(const Value& /*value*/, const Fields& fields) {
    ConfigEdit edit{.env = parse_env(fields["env"])};
    for (const Value& label : fields["labels"].entries()) {
        edit.labels[label.key()] = label.text();
    }
    if (const auto user = fields.find("user")) {
        edit.user = user->text();
    }
    if (const auto workdir = fields.find("workdir")) {
        edit.workdir = workdir->parsed(ImagePath::parse).str();
    }
    if (const auto entrypoint = fields.find("entrypoint")) {
        edit.entrypoint = parse_command(*entrypoint, {"/bin/sh", "-c"});
    }
    if (const auto cmd = fields.find("cmd")) {
        edit.cmd = parse_command(*cmd, {"/bin/sh", "-c"});
    }
    return edit;
}

/// Its keys stand beside `run`, as in a check.
Step parse_run(const Value& run, const Fields& fields) {
    RunStep step{.command = parse_command(run, {"/bin/sh", "-ec"}),
                 .env = parse_env(fields["env"]),
                 .extends_env = true,
                 .secrets = parse_secrets(fields["secrets"]),
                 .user = fields["user"].text(),
                 .workdir = fields["workdir"].text()};
    if (step.command.empty()) {
        throw run.error("'run' is empty", "give it a command");
    }
    step.text =
        without_secrets_in(run.is_list() ? join_shell_words(step.command) : step.command.back());
    return {.kind = run.key(), .where = run.where(), .action = std::move(step)};
}

struct StepSyntax {
    std::string_view kind;
    /// Those that it may have as a map, separated by spaces.
    std::string_view keys;
    /// Whether it may be text, or a list of texts, instead.
    bool has_short_form = false;
    Step::Action (*parse)(const Value&, const Fields&) = nullptr;
};

constexpr std::array<StepSyntax, 8> kSteps{{
    {.kind = "wheel",
     .keys = "from match python owner compile",
     .has_short_form = true,
     .parse = parse_wheel},
    {.kind = "uninstall",
     .keys = "projects python",
     .has_short_form = true,
     .parse = parse_uninstall},
    {.kind = "git",
     .keys =
         "url ref to owner submodules history uncommitted exclude private tags lfs keep built-from stale",
     .parse = parse_git},
    {.kind = "copy", .keys = "from to owner exclude private", .parse = parse_copy},
    {.kind = "unpack", .keys = "from to owner exclude", .parse = parse_unpack},
    {.kind = "symlink", .keys = "path target owner", .parse = parse_symlink},
    {.kind = "remove", .keys = "", .has_short_form = true, .parse = parse_remove},
    {.kind = "config", .keys = "env labels user workdir entrypoint cmd", .parse = parse_config},
}};

const StepSyntax& syntax_of(const Value& step) {
    return *std::ranges::find(kSteps, step.key(), &StepSyntax::kind);
}

Fields fields_of(const Value& step) {
    const StepSyntax& syntax = syntax_of(step);
    const bool short_form = syntax.keys.empty() || (syntax.has_short_form && !step.is_map());
    return short_form ? Fields(step, {}) : step.fields(split(syntax.keys, ' '));
}

}  // namespace

Step parse_step(const Value& step) {
    return {.kind = step.key(),
            .where = step.where(),
            .action = syntax_of(step).parse(step, fields_of(step))};
}

std::vector<Step> parse_steps(const Value& list) {
    std::vector<std::string_view> keys{"if", "run"};
    std::ranges::transform(kSteps, std::back_inserter(keys), &StepSyntax::kind);
    std::vector<Step> steps;
    for (const Value& item : list.items()) {
        if (const auto run = item.any_fields().find("run")) {
            if (const Fields fields =
                    item.fields({"run", "env", "secrets", "user", "workdir", "if"});
                fields.enabled()) {
                steps.push_back(parse_run(*run, fields));
            }
            continue;
        }
        const bool enabled = item.fields(keys).enabled();
        std::vector<Value> actions = item.entries();
        std::erase_if(actions, [](const Value& entry) { return entry.key() == "if"; });
        if (actions.size() != 1) {
            throw item.error("a step does exactly one thing",
                             "start each step with its own '-', as in '- wheel: dist/*.whl'");
        }
        if (enabled) {
            steps.push_back(parse_step(actions.front()));
        } else {
            fields_of(actions.front());  // its values may be empty, but its keys must be right
        }
    }
    return steps;
}

}  // namespace graft
