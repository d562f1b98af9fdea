// How each kind of step is read from a recipe, and written into the recipe that an image carries.

#include <algorithm>
#include <array>
#include <concepts>

#include "recipe/dockerfile_settings.hpp"
#include "recipe/host_paths.hpp"
#include "recipe/keys/keys.hpp"
#include "recipe/portable.hpp"
#include "recipe/sections.hpp"
#include "recipe/step_syntax.hpp"
#include "support/http/url.hpp"
#include "support/json.hpp"
#include "support/overloaded.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {

Strings at_least_one(const Value& value) {
    auto texts = value.texts();
    if (texts.empty()) {
        throw value.error("'{}' is empty", value.key()).with_hint("give it a value");
    }
    return texts;
}

Json without_defaults(const Json& settings) {
    Json kept = Json::object();
    for (const auto& [key, value] : settings.items()) {
        if (value != Json(value.type())) {  // an empty text or list, or false
            kept[key] = value;
        }
    }
    return kept;
}

std::optional<bool> parse_deps(const Fields& fields) {
    return fields["deps"].text().empty() ? std::nullopt : std::optional(fields["deps"].flag());
}

namespace {

Step::Action parse_git(const Value& /*value*/, const Fields& fields) {
    const std::size_t history =
        fields["history"].choice({kGitHistories.begin(), kGitHistories.end()});
    return GitStep{.url = git_source(fields.require("url")),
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

/// The keys that are left out can only stop a build, or show in the step's pin.
Json settings_of(const GitStep& step) {
    return without_defaults({{"url", without_secrets(step.url)},
                             {"ref", step.ref},
                             {"to", step.to},
                             {"owner", step.owner},
                             {"submodules", step.submodules},
                             {"history", kGitHistories.at(static_cast<std::size_t>(step.history))},
                             {"lfs", step.accepts_lfs_pointers ? "pointers" : ""},
                             {"keep", step.keep},
                             {"built-from", step.accepts_stale ? step.built_from : Strings()},
                             {"stale", step.accepts_stale}});
}

TreeSettings parse_tree(const Fields& fields) {
    return {.from = host_path(fields.require("from")),
            .to = fields.require("to").parsed(ImagePath::parse),
            .owner = fields["owner"].text(),
            .exclude = fields["exclude"].texts()};
}

Json settings_of(const TreeSettings& tree, std::string_view suffix) {
    return without_defaults({{"from", portable_source(tree.from)},
                             {"to", tree.to.str() + std::string(suffix)},
                             {"owner", tree.owner},
                             {"exclude", tree.exclude}});
}

Step::Action parse_copy(const Value& /*value*/, const Fields& fields) {
    CopyStep step{.tree = parse_tree(fields),
                  .to_directory = fields["to"].text().ends_with('/'),
                  .keeps_private = fields.flag_or("private", false)};
    if (Url::is_http(step.tree.from)) {
        throw fields["from"]
            .error("'copy' takes local files only")
            .with_hint("'unpack' and 'wheel' take URLs");
    }
    return step;
}

Json settings_of(const CopyStep& step) {
    return settings_of(step.tree, step.to_directory && !step.tree.to.is_root() ? "/" : "");
}

Step::Action parse_unpack(const Value& /*value*/, const Fields& fields) {
    return UnpackStep{.tree = parse_tree(fields)};
}

Json settings_of(const UnpackStep& step) {
    return settings_of(step.tree, "");
}

Step::Action parse_symlink(const Value& /*value*/, const Fields& fields) {
    return SymlinkStep{.path = fields.require("path").parsed(ImagePath::parse),
                       .target = fields.require("target").nonempty_text(),
                       .owner = fields["owner"].text()};
}

Json settings_of(const SymlinkStep& step) {
    return without_defaults({{"path", step.path}, {"target", step.target}, {"owner", step.owner}});
}

Step::Action parse_remove(const Value& value, const Fields& /*fields*/) {
    RemoveStep step;
    for (const std::string& path : at_least_one(value)) {
        step.paths.push_back(value.blamed([&] { return ImagePath::parse(path); }));
    }
    return step;
}

Json settings_of(const RemoveStep& step) {
    return step.paths;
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
    return ConfigStep{.edit = std::move(edit), .extends_env = true};
}

Json settings_of(const ConfigStep& step) {
    const ConfigEdit& edit = step.edit;
    Json settings = without_defaults({{"ports", edit.ports}, {"volumes", edit.volumes}});
    for (const auto& [name, value] : edit.env) {
        settings["env"].push_back(Json::object({{name, value}}));
    }
    for (const auto& [name, value] : edit.labels) {
        settings["labels"][name] = value.value_or("");
    }
    set_if_given(settings, "user", edit.user);
    set_if_given(settings, "workdir", edit.workdir);
    set_if_given(settings, "entrypoint", edit.entrypoint);
    set_if_given(settings, "cmd", edit.cmd);
    set_if_given(settings, "shell", edit.shell);
    set_if_given(settings, "stop-signal", edit.stop_signal);
    set_if_given(settings, "healthcheck", edit.healthcheck);
    set_if_given(settings, "triggers", edit.triggers);
    set_if_given(settings, "author", edit.author);
    return settings;
}

/// The keys of a `run` step stand beside `run`, as in a check.
Step parse_run(const Value& run, const Fields& fields) {
    RunStep step{.command = parse_command(run, {"/bin/sh", "-ec"}),
                 .env = parse_env(fields["env"]),
                 .extends_env = true,
                 .secrets = parse_secrets(fields["secrets"]),
                 .user = fields["user"].text(),
                 .workdir = fields["workdir"].text(),
                 .gpu = fields.flag_or("gpu", false)};
    if (step.command.empty()) {
        throw run.error("'run' is empty").with_hint("give it a command");
    }
    step.text =
        without_secrets_in(run.is_list() ? join_shell_words(step.command) : step.command.back());
    return {.where = run.where(),
            .action = std::move(step),
            .accepts_unmet = parse_deps(fields) == false};
}

Json settings_of(const RunStep& step) {
    Json settings = without_defaults({{"secrets", step.secrets},
                                      {"user", step.user},
                                      {"workdir", step.workdir},
                                      {"gpu", step.gpu},
                                      {"offline", step.network == Network::None}});
    for (const std::string& argument : step.command) {
        settings["run"].push_back(without_secrets_in(argument));
    }
    for (const auto& [name, value] : step.env) {
        settings["env"].push_back(Json::object({{name, without_secrets_in(value)}}));
    }
    // The text that was left out may be what tells two builds apart, so its digest is kept.
    const auto has_secret = [](const std::string& text) {
        return without_secrets_in(text) != text;
    };
    if (std::ranges::any_of(step.command, has_secret) ||
        std::ranges::any_of(step.env, has_secret, &EnvList::value_type::second)) {
        settings["env"].push_back(Json::object(
            {{"GRAFT_WITHHELD", Digest::of(compact_json({step.command, step.env})).hex()}}));
    }
    add_mount_settings(step, settings);
    return settings;
}

Json settings_of(const AddStep& step) {
    return add_step_settings(step);
}

Json settings_of(const DirectoryStep& step) {
    return {{"path", step.path}, {"owner", step.owner}};
}

constexpr std::array kNeedsKeys{"constraints", "index", "extra-index", "replace", "secrets"};

struct StepSyntax {
    std::string_view kind;
    Step::Action (*parse)(const Value&, const Fields&) = nullptr;
};

constexpr auto kSteps = std::to_array<StepSyntax>({
    {.kind = WheelStep::kKey, .parse = parse_wheel},
    {.kind = PipStep::kKey, .parse = parse_pip},
    {.kind = UninstallStep::kKey, .parse = parse_uninstall},
    {.kind = GitStep::kKey, .parse = parse_git},
    {.kind = CopyStep::kKey, .parse = parse_copy},
    {.kind = UnpackStep::kKey, .parse = parse_unpack},
    {.kind = SymlinkStep::kKey, .parse = parse_symlink},
    {.kind = RemoveStep::kKey, .parse = parse_remove},
    {.kind = ConfigStep::kKey, .parse = parse_config},
});

const StepSyntax& syntax_of(const Value& step) {
    return *std::ranges::find(kSteps, step.key(), &StepSyntax::kind);
}

Fields fields_of(const Value& step) {
    return keys::kStep.read_inner(step);
}

/// Gives nothing for a step that `if` turns off.
std::optional<Step> parse_listed_step(const Value& item) {
    if (const auto run = item.any_fields().find("run")) {
        const Fields fields = keys::kRunStep.read(item);
        return fields.enabled() ? std::optional(parse_run(*run, fields)) : std::nullopt;
    }
    const Fields beside = keys::kStep.read(item);
    const std::vector<Value> actions = filtered(beside.all(), [](const Value& entry) {
        return contains(kSteps, entry.key(), &StepSyntax::kind);
    });
    if (actions.size() != 1) {
        throw item.error("a step does exactly one thing")
            .with_hint("start each step with its own '-', as in '- wheel: dist/*.whl'");
    }
    if (!beside.enabled()) {
        fields_of(actions.front());  // a disabled step must still have the right form
        return std::nullopt;
    }
    return parse_step(actions.front(), parse_deps(beside));
}

template <typename Kind, typename... Kinds>
concept OneOfSteps = (std::same_as<Kind, Kinds> || ...);

template <typename Kind>
concept OnlyChangesFiles = OneOfSteps<Kind, UninstallStep, GitStep, CopyStep, UnpackStep,
                                      SymlinkStep, RemoveStep, AddStep, DirectoryStep>;

}  // namespace

std::string Step::name() const {
    const auto key =
        std::visit([]<typename Kind>(const Kind& /*step*/) { return Kind::kKey; }, action);
    return instruction.empty() ? std::string(key) : instruction;
}

bool Step::runs_a_command() const {
    return std::visit(Overloaded{[](const RunStep& /*run*/) { return true; },
                                 [](const WheelStep& wheel) { return wheel.install.compile; },
                                 [](const PipStep& pip) { return pip.install.compile; },
                                 [](const ConfigStep& /*config*/) { return false; },
                                 [](const OnlyChangesFiles auto& /*other*/) { return false; }},
                      action);
}

bool Step::needs_a_gpu() const {
    const auto* run = std::get_if<RunStep>(&action);
    return run != nullptr && run->gpu;
}

const Requirements* Step::requirements() const {
    if (const auto* pip = std::get_if<PipStep>(&action)) {
        return &pip->wanted;
    }
    const auto* wheel = std::get_if<WheelStep>(&action);
    return wheel != nullptr && wheel->needs ? &*wheel->needs : nullptr;
}

void Step::for_each_stage(const std::function<void(std::size_t&)>& visit) {
    const auto visit_origin = [&](auto& origin) {
        if (auto* stage = std::get_if<FromStage>(&origin)) {
            visit(stage->number);
        }
    };
    if (auto* add = std::get_if<AddStep>(&action)) {
        visit_origin(add->from);
    } else if (auto* run = std::get_if<RunStep>(&action)) {
        for (FileMount& mount : run->file_mounts) {
            if (mount.from) {
                visit_origin(*mount.from);
            }
        }
    }
}

std::size_t Step::count_layers() const {
    return std::visit(Overloaded{[](const RunStep& /*run*/) { return 1U; },
                                 [](const WheelStep& wheel) {
                                     return (wheel.install.compile ? 2U : 1U) *
                                            (wheel.needs ? 2U : 1U);
                                 },
                                 [](const PipStep& pip) { return pip.install.compile ? 2U : 1U; },
                                 [](const ConfigStep& /*config*/) { return 0U; },
                                 [](const OnlyChangesFiles auto& /*other*/) { return 1U; }},
                      action);
}

Json portable_step(const Step& step) {
    const Json settings =
        std::visit([](const auto& kind) { return settings_of(kind); }, step.action);
    Json item = std::holds_alternative<RunStep>(step.action)
                    ? settings
                    : Json::object({{step.name(), settings}});
    if (step.accepts_unmet) {
        item["deps"] = false;
    }
    return item;
}

Step parse_step(const Value& step, std::optional<bool> deps) {
    const Fields fields = fields_of(step);
    if (deps && fields.find("deps")) {
        throw fields["deps"].error("the step has 'deps' twice").with_hint("keep one");
    }
    deps = deps ? deps : parse_deps(fields);
    Step parsed{.where = step.where(),
                .action = syntax_of(step).parse(step, fields),
                .accepts_unmet = deps == false};
    if (auto* wheel = std::get_if<WheelStep>(&parsed.action)) {
        Requirements needs = parse_requirements(fields);
        if (deps == true) {
            wheel->needs = std::move(needs);
        } else if (!fields.find("deps") && !deps && std::ranges::any_of(kNeedsKeys, [&](auto key) {
                       return fields.find(key).has_value();
                   })) {
            throw step.error("the step says where dependencies come from, and installs none")
                .with_hint("add 'deps: true'");
        }
    }
    return parsed;
}

std::vector<Step> parse_steps(const Value& list, Mistakes& mistakes) {
    std::vector<Step> steps;
    for (const Value& item : list.items()) {
        mistakes.attempt(item, [&] {
            if (auto step = parse_listed_step(item)) {
                step->title = join(split_fields(item.any_fields()["name"].text()), " ");
                steps.push_back(*std::move(step));
            }
        });
    }
    return steps;
}

}  // namespace graft
