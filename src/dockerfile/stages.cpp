#include "dockerfile/stages.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "dockerfile/copy_steps.hpp"
#include "dockerfile/stage_steps.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr std::string_view kImageContext = "docker-image://";
constexpr std::string_view kLayoutContext = "oci-layout://";

/// A context stands in for an image under any of the image's spellings.
std::string shortest_name(std::string_view name) {
    if (consume_prefix(name, "docker.io/")) {
        consume_prefix(name, "library/");
    }
    consume_suffix(name, ":latest");
    return to_lower(name);
}

class Planner {
public:
    Planner(const Dockerfile& dockerfile, const Parameters& contexts, BuildArguments& arguments,
            const ImageLoader& load)
        : stages_(&dockerfile.stages), contexts_(&contexts), arguments_(&arguments), load_(&load) {}

    /// Gives the named stage's number in the file, or the count of stages if there is none.
    [[nodiscard]] std::size_t find(const std::string& name) const {
        return name.empty() ? stages_->size()
                            : static_cast<std::size_t>(std::ranges::find(*stages_, to_lower(name),
                                                                         &Dockerfile::Stage::name) -
                                                       stages_->begin());
    }

    /// Takes a stage's number in the file, and gives its number in the plan.
    std::size_t plan_stage(std::size_t number) {
        if (planned_.contains(number)) {
            return planned_.at(number);
        }
        const Dockerfile::Stage& stage = stages_->at(number);
        const std::string& name = stage.name;
        if (const NamedContext* context = find_context(name)) {
            return plan_context(*context, "");
        }
        const std::size_t parent = plan_base(stage.from, number);
        StageScope scope = scopes_[parent];
        std::vector<Step> steps =
            steps_of_stage(stage, scope, *arguments_,
                           [&](const std::string& source) { return plan_origin(source, number); });
        return planned_[number] =
                   add({.name = name.empty() ? fmt::format("stage {}", number) : name,
                        .start = parent,
                        .steps = std::move(steps)},
                       std::move(scope));
    }

    std::vector<StagePlan> take() { return std::move(plan_); }

private:
    using NamedContext = Parameters::value_type;

    [[nodiscard]] const NamedContext* find_context(const std::string& name) const {
        const auto found = std::ranges::find_if(*contexts_, [&](const NamedContext& each) {
            return shortest_name(each.first) == shortest_name(name);
        });
        return found == contexts_->end() ? nullptr : &*found;
    }

    /// Makes a stage of a context. Files that are no image are added to an empty one.
    std::size_t plan_context(const NamedContext& context, const std::string& platform) {
        std::string_view value = context.second;
        if (consume_prefix(value, kImageContext)) {
            return plan_image(std::string(value), platform);
        }
        if (consume_prefix(value, kLayoutContext)) {
            return plan_image(fmt::format("oci:{}", value), platform);
        }
        const bool is_directory = is_directory_context(value);
        const Instruction copy{.keyword = Keyword::Add,
                               .flags = {{"from", context.first}, {"unpack", "true"}},
                               .words = {is_directory ? "." : context.second, "/"}};
        const InstructionScope scope{
            .expand = std::identity(),
            .find_origin = [&](const std::string& /*name*/) { return FromContext{context.first}; }};
        const std::size_t empty = plan_image("scratch", platform);
        const Step step{.where = "--build-context " + context.first,
                        .action = copy_steps(copy, scope).front(),
                        .instruction = "ADD"};
        return add({.name = context.first, .start = empty, .steps = {step}}, scopes_[empty]);
    }

    FileOrigin plan_origin(const std::string& name, std::size_t user) {
        const NamedContext* context = find_context(name);
        if (context != nullptr && is_directory_context(context->second)) {
            return FromContext{context->first};
        }
        return FromStage{context != nullptr ? plan_context(*context, "") : plan_source(name, user)};
    }

    std::size_t add(StagePlan stage, StageScope scope) {
        plan_.push_back(std::move(stage));
        scopes_.push_back(std::move(scope));
        return plan_.size() - 1;
    }

    std::size_t plan_base(const Instruction& from, std::size_t number) {
        const auto expand = [&](const std::string& word) {
            return in_context(from.where, [&] { return arguments_->expand_global(word); });
        };
        const std::string name = expand(from.words.front());
        if (find(name) < number) {
            return plan_stage(find(name));
        }
        const std::string platform = expand(from.flag("platform"));
        return in_context(from.where, [&] {
            if (name.empty()) {
                throw Error::bad_input("{} is empty", from.words.front())
                    .with_hint(
                        "FROM sees only the ARGs before the first FROM; --build-arg gives one a value");
            }
            const NamedContext* context = find_context(name);
            return context != nullptr ? plan_context(*context, platform)
                                      : plan_image(name, platform);
        });
    }

    std::size_t plan_source(const std::string& name, std::size_t user) {
        const std::optional<std::uint64_t> position = parse_unsigned(name);
        const std::size_t number = position.value_or(find(name));
        if (number < user) {
            return plan_stage(number);
        }
        if (position || name.empty() || number < stages_->size()) {
            throw Error::bad_input("--from: '{}' is not an earlier stage", name);
        }
        return in_context(fmt::format("no stage is named '{}', and as an image", name),
                          [&] { return plan_image(name, ""); });
    }

    std::size_t plan_image(const std::string& name, const std::string& platform) {
        const std::pair key(name, platform);
        if (!images_.contains(key)) {
            const Image image = (*load_)(
                name, platform.empty() ? std::nullopt : std::optional(Platform::parse(platform)));
            images_[key] = add({.name = name, .start = image}, {.config = image.config});
        }
        return images_.at(key);
    }

    const std::vector<Dockerfile::Stage>* stages_;
    const Parameters* contexts_;
    BuildArguments* arguments_;
    const ImageLoader* load_;
    std::vector<StagePlan> plan_;
    /// The scope at the end of each stage of `plan_`.
    std::vector<StageScope> scopes_;
    std::map<std::size_t, std::size_t> planned_;
    std::map<std::pair<std::string, std::string>, std::size_t> images_;
};

}  // namespace

bool is_directory_context(std::string_view value) {
    return !value.starts_with(kImageContext) && !value.starts_with(kLayoutContext) &&
           !is_remote_source(value);
}

std::vector<StagePlan> plan_stages(const Dockerfile& dockerfile, const DockerfileBase& settings,
                                   const Platform& platform, const ImageLoader& load,
                                   Reporter& reporter) {
    BuildArguments arguments(
        settings.arguments, platform,
        settings.target.empty() ? dockerfile.stages.back().name : settings.target,
        dockerfile.escape);
    for (const Instruction& arg : dockerfile.arguments) {
        in_context(arg.where, [&] { arguments.declare_global(arg); });
    }
    Planner planner(dockerfile, settings.contexts, arguments, load);
    const std::size_t target =
        settings.target.empty() ? dockerfile.stages.size() - 1 : planner.find(settings.target);
    if (target == dockerfile.stages.size()) {
        auto names = transformed<std::string_view>(dockerfile.stages, &Dockerfile::Stage::name);
        std::erase(names, "");
        throw Error::bad_input("{} has no stage '{}'", settings.file, settings.target)
            .with_hint(names.empty() ? "name one with FROM IMAGE AS NAME"
                                     : suggest(settings.target, names));
    }
    planner.plan_stage(target);
    if (const Strings unused = arguments.unused(); !unused.empty()) {
        reporter.warn("no ARG of the stages that are built takes {}", join(unused, ", "));
    }
    return planner.take();
}

}  // namespace graft
