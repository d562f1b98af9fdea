#include "dockerfile/stage_steps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "dockerfile/copy_steps.hpp"
#include "dockerfile/mount_options.hpp"
#include "dockerfile/values.hpp"
#include "support/http/url.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

class Translator {
public:
    Translator(StageScope& scope, BuildArguments& arguments, const OriginFinder& find_origin)
        : scope_(&scope), arguments_(&arguments), find_origin_(&find_origin) {}

    void translate(const Instruction& instruction) {
        for (Step::Action& action : actions_of(instruction)) {
            steps_.push_back({.where = instruction.where,
                              .action = std::move(action),
                              .instruction = instruction.name});
        }
    }

    /// A base's triggers come first, and are not handed on.
    void fire_triggers(const std::string& where) {
        const Strings triggers = settings().triggers;
        if (!triggers.empty()) {
            steps_.push_back({.where = where,
                              .action = configure({.triggers = Strings()}),
                              .instruction = "ONBUILD"});
        }
        for (const std::string& text : triggers) {
            const Instruction trigger = parse_trigger(text, where + ": ONBUILD");
            in_context(trigger.where, [&] { translate(trigger); });
        }
    }

    std::vector<Step> take() { return std::move(steps_); }

private:
    [[nodiscard]] const RunSettings& settings() const { return scope_->config.settings(); }
    [[nodiscard]] ImagePath workdir() const { return ImagePath().navigate(settings().workdir); }
    [[nodiscard]] EnvList variables() const {
        return overlay_env(settings().env, scope_->arguments);
    }
    [[nodiscard]] std::string expand(const std::string& word) const {
        return arguments_->expand(word, variables());
    }

    /// Later instructions see the edit, so it is also applied to the scope.
    ConfigStep configure(const ConfigEdit& edit) {
        scope_->config = scope_->config.edited(edit);
        for (const auto& variable : edit.env) {
            std::erase_if(scope_->arguments,
                          [&](const auto& each) { return each.first == variable.first; });
        }
        has_own_cmd_ = has_own_cmd_ || edit.cmd;
        return {.edit = edit};
    }

    [[nodiscard]] Strings command_of(const Instruction& instruction) const {
        if (instruction.is_list) {
            return instruction.words;
        }
        Strings command = settings().shell.empty() ? Strings{"/bin/sh", "-c"} : settings().shell;
        command.push_back(instruction.words.front());
        return command;
    }

    [[nodiscard]] InstructionScope here() const {
        return {.workdir = workdir(),
                .expand = std::bind_front(&Translator::expand, this),
                .expand_document =
                    [this](const std::string& text) {
                        return arguments_->expand_document(text, variables());
                    },
                .find_origin = *find_origin_};
    }

    [[nodiscard]] RunStep run_step(const Instruction& run) const {
        RunStep step{.command = command_of(run),
                     .env = scope_->arguments,
                     .proxies = arguments_->proxies(),
                     .network = parse_build_network(expand(run.flag("network")))};
        // A here-document by itself is the command, and any others are the shell's.
        if (!run.is_list) {
            const std::string& line = run.words.front();
            step.command.back() = is_here_document(line) ? run.documents.front().text()
                                                         : with_here_documents(line, run.documents);
        }
        step.text =
            without_secrets_in(run.is_list ? join_shell_words(run.words) : step.command.back());
        if (!run.documents.empty() && step.command.back().starts_with("#!")) {
            const std::string& name = run.documents.front().name;
            step.script = {.name = name, .text = step.command.back()};
            step.command.back() =
                join_shell_words({(ImagePath::parse(kScriptDirectory) / name).str()});
        }
        for (const std::string& mount : run.repeated_flag("mount")) {
            add_run_mount(mount, here(), step);
        }
        return step;
    }

    /// Every pair sees the variables as they were before the instruction.
    [[nodiscard]] EnvList pairs_of(const Instruction& instruction) const {
        EnvList pairs;
        for (std::size_t i = 0; i < instruction.words.size(); i += 2) {
            pairs.emplace_back(nonempty(instruction.words[i]), expand(instruction.words[i + 1]));
        }
        return pairs;
    }

    [[nodiscard]] std::string nonempty(const std::string& word) const {
        std::string text = expand(word);
        if (text.empty()) {
            throw Error::bad_input("{} is empty", word)
                .with_hint("an ARG holds only in its stage, and in those that start from it");
        }
        return text;
    }

    [[nodiscard]] Strings ports_of(const Instruction& expose) const {
        Strings ports;
        for (const std::string& field :
             arguments_->expand_to_fields(join(expose.words, " "), variables())) {
            for (const std::string& each : split_fields(field)) {
                append(ports, parse_ports(each));
            }
        }
        return ports;
    }

    std::vector<Step::Action> actions_of(const Instruction& instruction) {
        const Strings& words = instruction.words;
        ConfigEdit edit;
        switch (instruction.keyword) {
            case Keyword::Add:
            case Keyword::Copy:
                return transformed<Step::Action>(copy_steps(instruction, here()), std::identity());
            case Keyword::Arg:
                scope_->arguments =
                    overlay_env(scope_->arguments, arguments_->declare(instruction, variables()));
                break;
            case Keyword::Cmd:
                return {configure({.cmd = command_of(instruction)})};
            case Keyword::Entrypoint:  // ENTRYPOINT clears only a CMD that the stage inherited
                return {configure(
                    {.entrypoint = command_of(instruction),
                     .cmd = has_own_cmd_ ? std::optional(settings().cmd) : std::nullopt})};
            case Keyword::Env:
                return {configure({.env = pairs_of(instruction)})};
            case Keyword::Expose:
                return {configure({.ports = ports_of(instruction)})};
            case Keyword::From:  // FROM starts a stage, so it is never inside one
                break;
            case Keyword::Healthcheck:
                return {configure({.healthcheck = parse_healthcheck(instruction)})};
            case Keyword::Maintainer:
                return {configure({.author = words.front()})};
            case Keyword::OnBuild:
                return {configure({.triggers = concatenated(settings().triggers, words)})};
            case Keyword::Label:
                for (const auto& [name, value] : pairs_of(instruction)) {
                    edit.labels[name] = value;
                }
                return {configure(edit)};
            case Keyword::Run:
                return {run_step(instruction)};
            case Keyword::Shell:
                return {configure({.shell = words})};
            case Keyword::StopSignal:
                return {configure({.stop_signal = nonempty(words.front())})};
            case Keyword::User:
                return {configure({.user = expand(words.front())})};
            case Keyword::Volume:
                return {configure(
                    {.volumes = transformed(words, std::bind_front(&Translator::nonempty, this))})};
            case Keyword::Workdir: {
                const std::string typed = expand(words.front());
                const DirectoryStep directory{.path = workdir().navigate(typed),
                                              .owner = with_numeric_group(settings().user)};
                return {
                    directory,
                    configure({.workdir = typed.starts_with('/') ? typed : directory.path.str()})};
            }
        }
        return {};
    }

    StageScope* scope_;
    BuildArguments* arguments_;
    const OriginFinder* find_origin_;
    std::vector<Step> steps_;
    bool has_own_cmd_ = false;
};

}  // namespace

std::vector<Step> steps_of_stage(const Dockerfile::Stage& stage, StageScope& scope,
                                 BuildArguments& arguments, const OriginFinder& find_origin) {
    Translator translator(scope, arguments, find_origin);
    if (!find_variable(scope.config.settings().env, "PATH")) {
        translator.translate({.keyword = Keyword::Env,
                              .name = "ENV",
                              .where = Step::kImplied,
                              .words = {"PATH", RunSettings().search_path()}});
    }
    translator.fire_triggers(stage.from.where);
    for (const Instruction& instruction : stage.instructions) {
        in_context(instruction.where, [&] { translator.translate(instruction); });
    }
    return translator.take();
}

}  // namespace graft
