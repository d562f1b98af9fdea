#include "resolve/pin_base.hpp"

#include <fmt/core.h>

#include "dockerfile/context.hpp"
#include "dockerfile/stages.hpp"
#include "recipe/portable.hpp"
#include "resolve/pin_steps.hpp"
#include "store/file_cache.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

struct PinnedImage {
    Image image;
    LockedBase locked;
};

/// No location means `scratch`.
PinnedImage pin_image(std::optional<Location> location, const std::optional<Platform>& wanted,
                      const LockedBase* given, Workspace& workspace) {
    if (given != nullptr && location.has_value() != given->digest.has_value()) {
        throw stale_lock("it has another base");
    }
    if (given != nullptr && wanted && wanted->architecture != given->platform.architecture) {
        throw stale_lock(fmt::format("it is for {}, not {}", given->platform.str(), wanted->str()));
    }
    if (!location) {
        const Platform platform =
            given != nullptr ? given->platform : wanted.value_or(Platform::host());
        return {.image = scratch_image(platform),
                .locked = {.image = "scratch", .platform = platform}};
    }
    if (given != nullptr) {
        location->selector.digest = given->digest;
    }
    const Image image = workspace.load(*location, wanted);
    location->selector.digest = image.digest();
    return {.image = image,
            .locked = {.image = location->str(),
                       .digest = image.digest(),
                       .platform = image.config.platform()}};
}

class DockerfilePinner {
public:
    DockerfilePinner(const DockerfileBase& settings, const ResolveOptions& options,
                     Sources& sources)
        : settings_(&settings),
          options_(&options),
          sources_(&sources),
          file_(settings.text ? "" : host_path(settings.file)),
          dockerfile_(settings.text ? Dockerfile::parse(*settings.text, settings.file)
                                    : Dockerfile::parse(read_text_file(file_), display_name())) {
        add_context("", settings.context);
        for (const auto& [name, value] : settings.contexts) {
            if (is_directory_context(value)) {
                add_context(name, value);
            }
        }
        if (const auto& lock = options.lock; lock && lock->dockerfile) {
            given_ = &*lock->dockerfile;
        }
    }

    void pin(PinnedRecipe& pinned) {
        const auto& lock = options_->lock;
        const Platform platform =
            options_->platform.value_or(lock ? lock->base.platform : Platform::host());
        const auto load = [&](const std::string& name, const std::optional<Platform>& own) {
            return load_image(name, own ? own : options_->platform, pinned.recipe.directory);
        };
        std::vector<std::size_t> image_numbers;
        std::size_t images = 0;
        for (StagePlan& stage : plan_stages(dockerfile_, *settings_, platform, load,
                                            sources_->workspace().reporter())) {
            image_numbers.push_back(images);
            images += std::holds_alternative<Image>(stage.start) ? 1U : 0U;
            pinned.stages.push_back(pin_stage(std::move(stage)));
        }
        locked_.plan = plan_.finish();
        if (given_ != nullptr && given_->plan != locked_.plan) {
            throw stale_lock(
                "its Dockerfile, its arguments or the files that it copies have changed");
        }
        const std::size_t root = image_numbers[pinned.root_of(pinned.stages.size() - 1)];
        pinned.recipe.base = locations_[root];
        pinned.lock.base = locked_.images[root];
        pinned.lock.dockerfile = locked_;
    }

private:
    [[nodiscard]] fs::path host_path(const std::string& from) const {
        const auto [directory, path] = sources_->locate(from);
        return directory / path;
    }

    [[nodiscard]] std::string display_name() const {
        std::string_view name = settings_->file;
        return consume_prefix(name, kInputTreePrefix) ? std::string(cut(name, "/").after)
                                                      : file_.lexically_normal().native();
    }

    void add_context(const std::string& name, const std::string& from) {
        const fs::path directory = host_path(from);
        const fs::path beside = file_.native() + ".dockerignore";
        const fs::path rules = name.empty() && !file_.empty() && path_exists(beside)
                                   ? beside
                                   : directory / ".dockerignore";
        contexts_.try_emplace(
            name,
            BuildContext::Settings{
                .directory = directory,
                .ignored = IgnoreRules(path_exists(rules) ? read_text_file(rules) : ""),
                .filter = {.skipped = options_->own_paths,
                           .digest_memory =
                               FileCache(sources_->workspace().store()).digest_memory(directory)},
                .has_git_modes = from.starts_with(kInputTreePrefix)});
    }

    Image load_image(const std::string& name, const std::optional<Platform>& platform,
                     const fs::path& directory) {
        Workspace& workspace = sources_->workspace();
        std::optional<Location> location;
        if (name != "scratch") {
            location = Location::parse(name, directory);
            location = settings_->prefers_local ? workspace.prefer_local(*location) : location;
        }
        const std::size_t number = locked_.images.size();
        if (given_ != nullptr && number >= given_->images.size()) {
            throw stale_lock(fmt::format("it does not pin {}", name));
        }
        const auto [image, locked] = pin_image(
            location, platform, given_ != nullptr ? &given_->images[number] : nullptr, workspace);
        plan_.write(public_name(location).value_or("") +
                    (location ? location->selector.suffix() : "") + "\n");
        locations_.push_back(location);
        locked_.images.push_back(locked);
        return image;
    }

    PinnedStage pin_stage(StagePlan stage) {
        const auto* parent = std::get_if<std::size_t>(&stage.start);
        plan_.write(portable_recipe(parent != nullptr ? std::to_string(*parent) : "", stage.steps));
        PinnedStage pinned{.name = std::move(stage.name), .start = std::move(stage.start)};
        for (Step& step : stage.steps) {
            step.accepts_unmet = settings_->accepts_unmet;
            const PinnedStep& each = pinned.steps.emplace_back(in_context(step.where, [&] {
                return pin_step(step, options_->own_paths, *sources_, &contexts_);
            }));
            plan_.write(context_digests_of(each));
            append(locked_.sources, lock_of(each).pins);
        }
        return pinned;
    }

    const DockerfileBase* settings_;
    const ResolveOptions* options_;
    Sources* sources_;
    fs::path file_;
    Dockerfile dockerfile_;
    BuildContexts contexts_;
    const LockedDockerfile* given_ = nullptr;
    LockedDockerfile locked_;
    /// The location of each image in `locked_`.
    std::vector<std::optional<Location>> locations_;
    Sha256 plan_;
};

}  // namespace

void pin_base(const ResolveOptions& options, Sources& sources, PinnedRecipe& pinned) {
    const Lock* given = options.lock ? &*options.lock : nullptr;
    const std::optional<DockerfileBase>& dockerfile = pinned.recipe.dockerfile;
    if (given != nullptr && given->dockerfile.has_value() != dockerfile.has_value()) {
        throw stale_lock("it has another base");
    }
    if (dockerfile) {
        DockerfilePinner(*dockerfile, options, sources).pin(pinned);
        return;
    }
    const auto [image, locked] = in_context("the base", [&] {
        return pin_image(pinned.recipe.base, options.platform,
                         given != nullptr ? &given->base : nullptr, sources.workspace());
    });
    pinned.stages.push_back({.start = image});
    pinned.lock.base = locked;
}

}  // namespace graft
