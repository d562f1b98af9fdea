#include "publish/publish.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "attest/attest.hpp"
#include "build/build.hpp"
#include "checks/fingerprint.hpp"
#include "publish/tag_rules.hpp"
#include "publish/uploads.hpp"
#include "publish/verdict_referrer.hpp"
#include "store/local_repository.hpp"
#include "store/shared_indexes.hpp"
#include "support/cancel.hpp"
#include "support/json.hpp"
#include "support/parallel.hpp"

namespace graft {
namespace {

class Publisher {
public:
    Publisher(const PinnedRecipe& pinned, Suite suite, const PublishOptions& options,
              Workspace& workspace)
        : pinned_(&pinned),
          suite_(std::move(suite)),
          options_(&options),
          workspace_(&workspace),
          settings_(pinned.recipe.publish),
          directory_(options.results),
          destination_(workspace.open(settings_.to)),
          uploads_(destination_, workspace.reporter()) {
        if (!options.tags.empty()) {
            settings_.tags = options.tags;
            settings_.floating.clear();
        }
        MountSources mounts({options.results}, workspace);
        pin_copies(suite_, {}, mounts);
        fingerprint_ = fingerprint_suite(suite_);
        existing_ = options.rebuild ? std::nullopt : find_unchanged();
    }

    Publication publish() {
        const bool passed_before =
            existing_ && !options_->checks.retry_known_bad &&
            (suite_.checks.empty() ||
             has_passed_before(existing_->image.digest(), fingerprint_, *destination_));
        if (!passed_before) {
            // Before any long work, so that a wrong login costs seconds.
            destination_->prove_writable();
        }
        const BuiltImage built =
            obtain(suite_.checks.empty() ? std::nullopt : std::optional(sandbox().tree_format()));
        const Image& image = built.image;
        Publication done{.results = Results::about(display_name(settings_.to), image),
                         .unchanged = existing_.has_value()};
        done.results.container = suite_.container;
        Verdict verdict;
        run_together(
            [&] {
                verdict = passed_before ? skip_checks(done.results) : check(image, done.results);
                done.results.unproven = verdict.unproven;
                directory_.write(done.results);
            },
            [&] { push(image); });
        if (verdict.passed()) {
            done.tags = write_tags(built);
            if (!passed_before) {
                share(image);
            }
            describe(image);
        } else {
            keep_for_repro(image);
            done.problems = verdict.failures;
            std::ranges::copy(verdict.unproven, std::back_inserter(done.problems));
        }
        attach_verdict(verdict, fingerprint_, image, *destination_, workspace_->reporter());
        return done;
    }

    Staging stage() {
        destination_->prove_writable();
        const BuiltImage built = obtain(std::nullopt);
        const Image& image = built.image;
        push(image);
        if (!existing_) {
            destination_->put_manifest(image.manifest, "");
        }
        share(image);
        describe(image);
        const StagedImage staged{.destination = settings_.to,
                                 .digest = image.digest(),
                                 .workdir = image.config.settings().workdir,
                                 .record = BuildRecord::carried_by(image.config),
                                 .tags = pending_tags(built),
                                 .suite = suite_,
                                 .fingerprint = fingerprint_};
        replace_file(directory_.path() / ResultsDirectory::kStageFile, pretty_json(staged),
                     Durability::Synced);
        return {.stage = staged, .unchanged = existing_.has_value()};
    }

private:
    [[nodiscard]] const Recipe& recipe() const { return pinned_->recipe; }
    [[nodiscard]] const Sandbox& sandbox() const {
        return options_->job.commands.require_sandbox();
    }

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

    [[nodiscard]] BuiltImage obtain(const std::optional<TreeFormat>& unpack) {
        BuiltImage built = existing_
                               ? *existing_
                               : build_image(*pinned_,
                                             {.created = options_->job.created,
                                              .unpack = unpack,
                                              .destination = destination_.get(),
                                              .related_tags = recipe().publish.floating,
                                              .use_shared_indexes = options_->job.share_indexes,
                                              .commands = options_->job.commands,
                                              .listener = &uploads_},
                                             *workspace_);
        if (!options_->force) {
            require_fixed_tags_free(settings_.tags, built.image.digest(), *destination_);
        }
        return built;
    }

    void push(const Image& image) {
        if (!existing_) {
            uploads_.finish(image);
        }
    }

    Verdict check(const Image& image, Results& results) const {
        if (!suite_.checks.empty()) {
            run_checks(suite_, options_->checks, in_containers(image, sandbox(), *workspace_),
                       directory_, results, *workspace_);
        }
        return judge_results(suite_, image.digest(), {results});
    }

    Verdict skip_checks(Results& results) const {
        for (const Check& each : suite_.checks) {
            results.checks.push_back(CheckResult::of(
                each, CheckStatus::Skipped, "this digest has passed these very checks before"));
        }
        return {};
    }

    /// It has no manifest at the destination.
    void keep_for_repro(const Image& image) const {
        const Store& store = workspace_->store();
        const CatalogEntry kept =
            take_into_store(image, RepositoryName::parse(recipe().name), store);
        store.blobs().sync(image.manifest);
        store.catalog().add(kept);
    }

    [[nodiscard]] PendingTags pending_tags(const BuiltImage& built) const {
        return {.fixed = settings_.tags, .floating = settings_.floating, .commits = built.commits};
    }

    [[nodiscard]] std::vector<std::string> write_tags(const BuiltImage& built) const {
        std::map<std::string, GitUrl> urls;
        for (const PinnedStep& step : pinned_->steps()) {
            if (const auto* git = std::get_if<PinnedCommit>(&step.sources)) {
                urls.emplace(git->commit, git->url);
            }
        }
        const Image& image = built.image;
        std::vector<std::string> tags = options_->force
                                            ? pending_tags(built).all()
                                            : permitted_tags(pending_tags(built), image.digest(),
                                                             urls, destination_, *workspace_);
        throw_if_cancelled();
        if (tags.empty()) {
            destination_->put_manifest(image.manifest, "");
        }
        for (const std::string& tag : tags) {
            if (!existing_ || destination_->resolve_tag(tag) != image.digest()) {
                write_tag(image, tag, *destination_, workspace_->reporter());
            }
        }
        return tags;
    }

    void share(const Image& image) const {
        if (options_->job.share_indexes) {
            share_indexes(pinned_->base(), *destination_, *workspace_);
            share_indexes(image, *destination_, *workspace_);
        }
    }

    void describe(const Image& image) const {
        if (options_->attest) {
            // An image that was there already is not this run's work.
            attest(image, existing_ ? Builder() : Builder::current(), options_->job.share_indexes,
                   *destination_, *workspace_);
        }
    }

    const PinnedRecipe* pinned_;
    Suite suite_;
    const PublishOptions* options_;
    Workspace* workspace_;
    PublishSettings settings_;
    ResultsDirectory directory_;
    RepositoryPtr destination_;
    Uploads uploads_;
    Digest fingerprint_;
    std::optional<BuiltImage> existing_;
};

}  // namespace

Publication publish(const PinnedRecipe& pinned, const Suite& suite, const PublishOptions& options,
                    Workspace& workspace) {
    return Publisher(pinned, suite, options, workspace).publish();
}

Staging stage_image(const PinnedRecipe& pinned, const Suite& suite, const PublishOptions& options,
                    Workspace& workspace) {
    return Publisher(pinned, suite, options, workspace).stage();
}

}  // namespace graft
