#include "publish/publish.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "build/build.hpp"
#include "build/record.hpp"
#include "checks/fingerprint.hpp"
#include "checks/run_checks.hpp"
#include "publish/tag_rules.hpp"
#include "registry/transfer.hpp"

#include "store/shared_indexes.hpp"
#include "support/cancel.hpp"
#include "support/parallel.hpp"

namespace graft {
namespace {

class Publisher {
public:
    Publisher(const PinnedRecipe& pinned, const PublishOptions& options,
              const std::optional<Sandbox>& sandbox, Workspace& workspace)
        : pinned_(&pinned),
          options_(&options),
          sandbox_(&sandbox),
          workspace_(&workspace),
          settings_(pinned.recipe.publish),
          directory_(options.results),
          destination_(workspace.open(settings_.to)) {
        if (!options.tags.empty()) {
            settings_.tags = options.tags;
            settings_.floating.clear();
        }
    }

    Publication run() {
        const std::optional<BuiltImage> existing =
            options_->rebuild ? std::nullopt : find_unchanged();
        const bool passed_before =
            existing &&
            (recipe().checks.empty() ||
             (options_->job.share_indexes &&
              has_receipt(existing->image.digest(), fingerprint_checks(recipe()), *destination_)));
        if (!passed_before) {
            // Before any long work, so that a wrong login costs seconds.
            destination_->prove_writable();
        }
        const BuiltImage built = existing ? *existing : build();
        const Image& image = built.image;
        require_tags_free(image);

        Publication done{
            .results = Results::about(display_name(settings_.to), image, recipe().container),
            .unchanged = existing.has_value()};
        run_together(
            [&] {
                done.results.checks = passed_before ? skipped_checks() : check(image);
                directory_.write(done.results);
            },
            [&] {
                if (!existing) {
                    push_blobs(image, *destination_, workspace_->reporter());
                }
            });
        if (done.results.passed()) {
            done.tags = write_tags(built, done.unchanged);
            if (!passed_before) {
                share(image);
            }
        } else {
            // It has no manifest at the destination, and `repro` will want it.
            const Store& store = workspace_->store();
            const CatalogEntry kept =
                take_into_store(image, RepositoryName::parse(recipe().name), store);
            store.blobs().sync(image.manifest);
            store.catalog().add(kept);
            best_effort([&] { withdraw_receipt(image.digest(), *destination_); },
                        [&](const Error& error) { workspace_->reporter().warn(error.what()); });
        }
        return done;
    }

private:
    [[nodiscard]] const Recipe& recipe() const { return pinned_->recipe; }

    /// An image that one of the tags names, and that this build would only make again.
    [[nodiscard]] std::optional<BuiltImage> find_unchanged() const {
        const BuildRecord planned = BuildRecord::of(*pinned_, options_->job.created);
        std::vector<std::string> tags = recipe().publish.floating;
        tags.insert(tags.end(), settings_.tags.begin(), settings_.tags.end());
        std::optional<BuiltImage> found;
        for (auto tag = tags.begin(); tag != tags.end() && !found; ++tag) {
            const auto compare = [&] {
                const Image image = workspace_->load(
                    destination_, destination_->manifest({.tag = *tag}), std::nullopt);
                if (planned.repeats(BuildRecord::carried_by(image.config))) {
                    workspace_->reporter().note(fmt::format(
                        "nothing is new: {}:{} has the same base, steps and inputs; --rebuild "
                        "would build it again",
                        destination_->name(), *tag));
                    found = {.image = image, .commits = labelled_commits(image.config)};
                }
            };
            best_effort(compare, [](const Error& /*no such tag, or somebody else's image*/) {});
        }
        return found;
    }

    [[nodiscard]] BuiltImage build() const {
        const std::optional<Sandbox>& sandbox = *sandbox_;
        const bool will_run = sandbox && !recipe().checks.empty();
        return build_image(
            *pinned_,
            {.created = options_->job.created,
             .unpack = will_run ? std::optional(sandbox->tree_format()) : std::nullopt,
             .destination = destination_.get(),
             .related_tags = recipe().publish.floating,
             .use_shared_indexes = options_->job.share_indexes},
            *workspace_);
    }

    [[nodiscard]] std::vector<CheckResult> check(const Image& image) const {
        const std::optional<Sandbox>& sandbox = *sandbox_;
        if (recipe().checks.empty()) {
            return {};
        }
        if (!sandbox) {
            throw Error(ErrorKind::Failed, "there is no sandbox to run the checks in");
        }
        return run_checks(recipe(), image, directory_, *sandbox, *workspace_);
    }

    [[nodiscard]] std::vector<CheckResult> skipped_checks() const {
        std::vector<CheckResult> results;
        results.reserve(recipe().checks.size());
        for (const Check& each : recipe().checks) {
            results.push_back({.name = each.name,
                               .status = CheckStatus::Skipped,
                               .reason = "this digest has passed these very checks before",
                               .gate = each.gate});
        }
        return results;
    }

    void require_tags_free(const Image& image) const {
        if (!options_->force) {
            require_fixed_tags_free(settings_.tags, image.digest(), *destination_);
        }
    }

    [[nodiscard]] std::vector<std::string> write_tags(const BuiltImage& built,
                                                      bool is_unchanged) const {
        require_tags_free(built.image);  // again, since checks can take hours
        std::vector<std::string> tags = settings_.tags;
        std::ranges::copy(options_->force ? settings_.floating
                                          : movable_floating_tags(settings_.floating, *pinned_,
                                                                  built, destination_, *workspace_),
                          std::back_inserter(tags));
        throw_if_cancelled();
        if (tags.empty()) {
            destination_->put_manifest(built.image.manifest, "");
        }
        for (const std::string& tag : tags) {
            if (!is_unchanged || destination_->resolve_tag(tag) != built.image.digest()) {
                write_tag(built.image, tag, *destination_, workspace_->reporter());
            }
        }
        return tags;
    }

    void share(const Image& image) const {
        if (options_->job.share_indexes) {
            share_indexes(pinned_->base, *destination_, *workspace_);
            share_indexes(image, *destination_, *workspace_,
                          recipe().checks.empty() ? std::nullopt
                                                  : std::optional(fingerprint_checks(recipe())));
        }
    }

    const PinnedRecipe* pinned_;
    const PublishOptions* options_;
    const std::optional<Sandbox>* sandbox_;
    Workspace* workspace_;
    PublishSettings settings_;
    ResultsDirectory directory_;
    RepositoryPtr destination_;
};

}  // namespace

Publication publish(const PinnedRecipe& pinned, const PublishOptions& options,
                    const std::optional<Sandbox>& sandbox, Workspace& workspace) {
    return Publisher(pinned, options, sandbox, workspace).run();
}

std::string display_name(const Place& place) {
    const auto* local = std::get_if<InStore>(&place);
    return local != nullptr ? local->name.familiar() : to_string(place);
}

}  // namespace graft
