#include "publish/publish.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "build/build.hpp"
#include "checks/fingerprint.hpp"
#include "checks/masked_settings.hpp"
#include "publish/attest/attest.hpp"
#include "publish/earlier_image.hpp"
#include "publish/tags/move_tags.hpp"
#include "publish/tags/publication.hpp"
#include "publish/uploads.hpp"
#include "publish/verdict_referrer.hpp"
#include "store/intake.hpp"
#include "store/local_repository.hpp"
#include "store/shared_indexes.hpp"
#include "support/json.hpp"
#include "support/threads/parallel.hpp"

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
        if (!options.rebuild) {
            look_for_earlier_image();
        }
    }

    Publication publish() {
        const std::optional<Digest> key = reuse_key(suite_, Runners::ThisHost);
        auto standing = existing_ ? standing_pass(existing_->image, key) : std::nullopt;
        if (!standing) {
            // Before any long work, so that a wrong login costs seconds.
            destination_->prove_writable();
            distrust_false_indexes();
        }
        const BuiltImage built =
            obtain(suite_.checks.empty() ? std::nullopt : std::optional(sandbox().tree_format()));
        const bool is_unchanged = earlier_ == built.image.digest();
        if (is_unchanged && !existing_) {
            standing = standing_pass(built.image, key);
        }
        const Image& image = built.image;
        Publication done{.results = Results::about(display_name(settings_.to), image),
                         .unchanged = is_unchanged};
        done.results.container = masked(suite_.container, {});
        Verdict verdict;
        run_together(
            [&] {
                verdict =
                    standing ? skip_checks(*standing, done.results) : check(image, done.results);
                done.results.unproven = verdict.unproven;
                directory_.write(done.results);
            },
            [&] { push(image); });
        if (verdict.passed()) {
            done.tags = write_tags(built);
            if (!standing) {
                share(image);
            }
            describe(image);
        } else {
            keep_for_repro(image);
            done.problems = verdict.failures;
            std::ranges::copy(verdict.unproven, std::back_inserter(done.problems));
        }
        attach_verdict(verdict, key, image, *destination_, workspace_->reporter());
        return done;
    }

    Staging stage() {
        require_no_secret_in(suite_);
        destination_->prove_writable();
        const BuiltImage built = obtain(std::nullopt);
        const Image& image = built.image;
        const IndexDigests trusted = existing_
                                         ? indexes_shared_with(image, *destination_, *workspace_)
                                         : indexes_on_trust(image, workspace_->store());
        push(image);
        if (!existing_) {
            put_image(image, "", *destination_, workspace_->reporter());
        }
        hold_staged(image);
        share(image);
        describe(image);
        const Candidate staged{.destination = settings_.to,
                               .digest = image.digest(),
                               .workdir = image.config.settings().workdir,
                               .record = BuildRecord::carried_by(image.config),
                               .tags = pending_tags(built),
                               .suite = suite_,
                               .trusted_indexes = trusted};
        replace_file(directory_.path() / ResultsDirectory::kStageFile, pretty_json(staged),
                     Durability::Synced);
        return {.stage = staged, .unchanged = earlier_ == image.digest()};
    }

private:
    [[nodiscard]] const Recipe& recipe() const { return pinned_->recipe; }
    [[nodiscard]] const Sandbox& sandbox() const {
        return options_->job.commands.require_sandbox();
    }

    void look_for_earlier_image() {
        std::vector<std::string> tags = recipe().publish.floating;
        const bool is_networked = has_networked_command(*pinned_, options_->job.commands);
        tags.insert(is_networked ? tags.begin() : tags.end(), settings_.tags.begin(),
                    settings_.tags.end());
        const auto earlier =
            EarlierImage::find(*pinned_, options_->job.created, tags, destination_, *workspace_);
        if (!earlier) {
            return;
        }
        earlier_ = earlier->built.image.digest();
        // Where it has the fixed tags already, this is the same job again and not another night.
        const auto names_it = [&](const std::string& tag) {
            return destination_->resolve_tag(tag) == earlier_;
        };
        if (!is_networked ||
            (!settings_.tags.empty() && std::ranges::all_of(settings_.tags, names_it))) {
            existing_ = earlier->built;
            workspace_->reporter().note(fmt::format(
                "nothing is new: {}:{} has the same base, steps and inputs; --rebuild would build it again",
                destination_->name(), earlier->tag));
        }
    }

    /// The rows of the verdict that spares the image its checks, if it has one.
    [[nodiscard]] std::optional<std::vector<CheckResult>> standing_pass(
        const Image& image, const std::optional<Digest>& key) const {
        if (suite_.checks.empty()) {
            return std::vector<CheckResult>();
        }
        return key && !options_->checks.retry_known_bad
                   ? find_standing_pass(image.digest(), *key, *destination_)
                   : std::nullopt;
    }

    /// The checks are about to read the existing image's layers, which shows whether the indexes
    /// that it was built from were true.
    void distrust_false_indexes() {
        if (!existing_) {
            return;
        }
        const Image& image = existing_->image;
        prepare_layers(image.layers, {.tree = sandbox().tree_format()}, *workspace_);
        if (find_false_index(indexes_shared_with(image, *destination_, *workspace_), image,
                             *workspace_)) {
            workspace_->reporter().warn(
                "a shared index does not fit its layer, so the steps run again");
            existing_.reset();
        }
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
            require_tags_free(built.image.digest());
        }
        return built;
    }

    void require_tags_free(const Digest& digest) const {
        try {
            require_fixed_tags_free(settings_.tags, digest, *destination_);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::Failed || !earlier_ || existing_) {
                throw;
            }
            throw Error(
                error.kind(), error.what(),
                "the same inputs gave another image, as a command with the network can; put the date in each fixed tag, or add --network=none or --force");
        }
    }

    void push(const Image& image) {
        if (!existing_) {
            uploads_.finish(image);
        } else if (std::holds_alternative<InStore>(settings_.to)) {
            // Each local name keeps its own list of the layers that it borrows.
            push_blobs(image, *destination_, workspace_->reporter());
        }
    }

    /// Quay and zot drop a manifest that has had no tag for an hour.
    void hold_staged(const Image& image) const {
        if (!std::holds_alternative<InRegistry>(settings_.to)) {
            return;
        }
        const std::string tag = stage_tag_for(image.digest());
        try {
            destination_->put_manifest(image.manifest, tag);  // also again, to renew its age
        } catch (const Error&) {
            if (!has_tag_already(image.digest(), tag, *destination_)) {
                throw;
            }
        }
        if (options_->attest) {
            record_publication(image.manifest, {tag}, *destination_, workspace_->reporter());
        }
    }

    Verdict check(const Image& image, Results& results) const {
        if (!suite_.checks.empty()) {
            run_checks(suite_, options_->checks, in_containers(image, sandbox(), *workspace_),
                       directory_, results, *workspace_);
        }
        return judge_results(suite_, image.digest(), {results});
    }

    Verdict skip_checks(const std::vector<CheckResult>& standing, Results& results) const {
        std::multimap<std::string, CheckResult> by_label;
        for (const CheckResult& row : standing) {
            by_label.emplace(row.label(), row);
        }
        for (const Check& each : suite_.checks) {
            results.checks
                .emplace_back(CheckResult::of(each, CheckStatus::Skipped,
                                              "this digest has passed these very checks before"))
                .definition = masked(each, {});
            for (auto [row, end] = by_label.equal_range(each.label()); row != end; ++row) {
                CheckResult& kept = results.standing.emplace_back(row->second);
                kept.fields = each.fields;
                kept.gate = each.gate;
                kept.reason =
                    kept.status == CheckStatus::Passed ? "" : "as when this digest was checked";
            }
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
        return {.fixed = settings_.tags,
                .floating = settings_.floating,
                .commits = built.commits,
                .started = options_->started,
                .is_recorded = options_->attest};
    }

    [[nodiscard]] std::vector<std::string> write_tags(const BuiltImage& built) const {
        // A local name follows its owner's checkout, to an older branch too.
        TagRules rules{
            .moves_fixed = options_->force,
            .moves_back = options_->force || std::holds_alternative<InStore>(settings_.to),
            .renews_records = !existing_};
        for (const PinnedStep& step : pinned_->steps()) {
            if (const auto* git = std::get_if<PinnedCommit>(&step.sources)) {
                rules.urls.emplace(git->commit, git->url);
            }
        }
        std::vector<std::string> tags = move_tags(built.image, pending_tags(built),
                                                  std::move(rules), destination_, *workspace_);
        if (tags.empty()) {
            put_image(built.image, "", *destination_, workspace_->reporter());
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
            attest(image, earlier_ == image.digest() ? Builder() : Builder::current(),
                   options_->job.share_indexes, *destination_, *workspace_);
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
    /// The digest of an image at the destination that has the same recipe and lock.
    std::optional<Digest> earlier_;
    /// That image, if a build is sure to give it again.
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
