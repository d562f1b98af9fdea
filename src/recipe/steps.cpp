#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "recipe/sections.hpp"
#include "support/http/url.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

std::vector<std::string> at_least_one(const Value& value) {
    auto texts = value.texts();
    if (texts.empty()) {
        throw value.error(fmt::format("'{}' is empty", value.key()), "give it a value");
    }
    return texts;
}

Step::Action parse_wheel(const Value& value) {
    if (!value.is_map()) {
        return WheelStep{.from = at_least_one(value)};
    }
    const Fields fields = value.fields({"from", "match", "python", "owner", "compile"});
    if (fields.flag_or("compile", false)) {
        throw fields["compile"].error("'compile: true' is not supported yet", "remove it");
    }
    return WheelStep{.from = at_least_one(fields.require("from")),
                     .match = fields["match"].text(),
                     .python = fields["python"].text(),
                     .owner = fields["owner"].text()};
}

Step::Action parse_uninstall(const Value& value) {
    UninstallStep step;
    if (value.is_map()) {
        const Fields fields = value.fields({"projects", "python"});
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

GitHistory parse_history(const Value& value) {
    const std::vector<std::string_view> names{"shallow", "blobless", "full", "none"};
    constexpr std::array kHistories{GitHistory::Shallow, GitHistory::Blobless, GitHistory::Full,
                                    GitHistory::None};
    const std::string name = value.text();
    const auto found = name.empty() ? names.begin() : std::ranges::find(names, name);
    if (found == names.end()) {
        throw value.error(fmt::format("unknown history '{}'", name), suggest(name, names));
    }
    return kHistories.at(static_cast<std::size_t>(found - names.begin()));
}

Step::Action parse_git(const Value& value) {
    const Fields fields = value.fields({"url", "ref", "to", "owner", "submodules", "history"});
    const std::string ref = fields["ref"].text();
    return GitStep{.url = fields.require("url").nonempty_text(),
                   .ref = ref.empty() ? "HEAD" : ref,
                   .to = fields.require("to").parsed(ImagePath::parse),
                   .owner = fields["owner"].text(),
                   .submodules = fields.flag_or("submodules", false),
                   .history = parse_history(fields["history"])};
}

Fields tree_fields(const Value& value) {
    return value.fields({"from", "to", "owner", "exclude"});
}

TreeSettings parse_tree(const Fields& fields) {
    return {.from = fields.require("from").nonempty_text(),
            .to = fields.require("to").parsed(ImagePath::parse),
            .owner = fields["owner"].text(),
            .exclude = fields["exclude"].texts()};
}

Step::Action parse_copy(const Value& value) {
    const Fields fields = tree_fields(value);
    CopyStep step{.tree = parse_tree(fields), .to_directory = fields["to"].text().ends_with('/')};
    if (Url::is_http(step.tree.from)) {
        throw fields["from"].error("'copy' takes local files only",
                                   "'unpack' and 'wheel' take URLs");
    }
    return step;
}

Step::Action parse_unpack(const Value& value) {
    return UnpackStep{.tree = parse_tree(tree_fields(value))};
}

Step::Action parse_symlink(const Value& value) {
    const Fields fields = value.fields({"path", "target", "owner"});
    return SymlinkStep{.path = fields.require("path").parsed(ImagePath::parse),
                       .target = fields.require("target").nonempty_text(),
                       .owner = fields["owner"].text()};
}

Step::Action parse_remove(const Value& value) {
    RemoveStep step;
    for (const std::string& path : at_least_one(value)) {
        step.paths.push_back(in_context(value.where(), [&] { return ImagePath::parse(path); }));
    }
    return step;
}

using StepParser = Step::Action (*)(const Value&);

constexpr std::array<std::pair<std::string_view, StepParser>, 8> kStepParsers{{
    {"wheel", parse_wheel},
    {"uninstall", parse_uninstall},
    {"git", parse_git},
    {"copy", parse_copy},
    {"unpack", parse_unpack},
    {"symlink", parse_symlink},
    {"remove", parse_remove},
    {"config", [](const Value& value) -> Step::Action { return parse_config(value); }},
}};

}  // namespace

std::vector<Step> parse_steps(const Value& list) {
    std::vector<std::string_view> keys{"if"};
    for (const auto& [kind, parse] : kStepParsers) {
        keys.push_back(kind);
    }
    std::vector<Step> steps;
    for (const Value& item : list.items()) {
        const Fields fields = item.fields(keys, {"run"});
        if (item.entries().size() != (fields.find("if") ? 2 : 1)) {
            throw item.error("a step does exactly one thing",
                             "start each step with its own '-', as in '- wheel: dist/*.whl'");
        }
        for (const auto& [kind, parse] : kStepParsers) {
            if (const auto value = fields.find(kind); value && fields.enabled()) {
                steps.push_back(
                    {.kind = value->key(), .where = value->where(), .action = parse(*value)});
            }
        }
    }
    return steps;
}

ConfigEdit parse_config(const Value& map) {
    const Fields fields = map.fields({"env", "labels", "user", "workdir", "entrypoint", "cmd"});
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

}  // namespace graft
