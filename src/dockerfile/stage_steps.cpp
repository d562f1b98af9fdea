#include "dockerfile/stage_steps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "dockerfile/values.hpp"
#include "support/http/url.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// In Docker, a numeric user without a group gets the group of the same number.
std::string with_numeric_group(const std::string& owner) {
    return parse_unsigned(owner) ? fmt::format("{0}:{0}", owner) : owner;
}

class Translator {
public:
    Translator(StageScope& scope, BuildArguments& arguments, const SourceFinder& find_source)
        : scope_(&scope), arguments_(&arguments), find_source_(&find_source) {}

    void translate(const Instruction& instruction) {
        for (Step::Action& action : actions_of(instruction)) {
            steps_.push_back({.where = instruction.where,
                              .action = std::move(action),
                              .instruction = instruction.name});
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

    [[nodiscard]] RunStep run_step(const Instruction& run) const {
        RunStep step{.command = command_of(run),
                     .text = without_secrets_in(run.is_list ? join_shell_words(run.words)
                                                            : run.words.front()),
                     .env = scope_->arguments,
                     .proxies = arguments_->proxies(),
                     .network = parse_build_network(expand(run.flag("network")))};
        for (const auto& [flag, value] : run.flags) {
            if (flag == "mount") {
                step.secret_mounts.push_back(parse_secret_mount(expand(value), workdir()));
            }
        }
        return step;
    }

    [[nodiscard]] AddStep add_step(const Instruction& copy) const {
        AddStep step{.unpacks_tars = copy.keyword == Keyword::Add};
        step.sources = transformed(copy.words, [&](const auto& word) { return expand(word); });
        const std::string to = step.sources.back();
        step.sources.pop_back();
        std::ranges::for_each(step.sources, require_local_source);
        step.target = {
            .path = workdir().navigate(to),
            .is_directory = to.empty() || to == "." || to.ends_with('/') || to.ends_with("/."),
            .owner = with_numeric_group(expand(copy.flag("chown")))};
        if (const std::string mode = expand(copy.flag("chmod")); !mode.empty()) {
            step.target.mode = parse_file_mode(mode);
        }
        if (copy.flags.contains("from")) {
            step.stage = (*find_source_)(expand(copy.flag("from")));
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
        for (const std::string& field : split_fields(expand(join(expose.words, " ")))) {
            append(ports, parse_ports(field));
        }
        return ports;
    }

    std::vector<Step::Action> actions_of(const Instruction& instruction) {
        const Strings& words = instruction.words;
        ConfigEdit edit;
        switch (instruction.keyword) {
            case Keyword::Add:
            case Keyword::Copy:
                return {add_step(instruction)};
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
                const std::string path = workdir().navigate(expand(words.front())).str();
                const DirectoryStep directory{.path = ImagePath::parse(path),
                                              .owner = with_numeric_group(settings().user)};
                return {directory, configure({.workdir = path})};
            }
        }
        return {};
    }

    StageScope* scope_;
    BuildArguments* arguments_;
    const SourceFinder* find_source_;
    std::vector<Step> steps_;
    bool has_own_cmd_ = false;
};

}  // namespace

std::vector<Step> steps_of_stage(const std::vector<Instruction>& instructions, StageScope& scope,
                                 BuildArguments& arguments, const SourceFinder& find_source) {
    Translator translator(scope, arguments, find_source);
    if (!find_variable(scope.config.settings().env, "PATH")) {
        translator.translate({.keyword = Keyword::Env,
                              .name = "ENV",
                              .where = "FROM",
                              .words = {"PATH", RunSettings().search_path()}});
    }
    for (const Instruction& instruction : instructions) {
        in_context(instruction.where, [&] { translator.translate(instruction); });
    }
    return translator.take();
}

}  // namespace graft
