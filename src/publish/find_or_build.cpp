#include "publish/find_or_build.hpp"

#include "checks/fingerprint.hpp"
#include "publish/tags/move_tags.hpp"
#include "publish/verdict_referrer.hpp"
#include "runtime/root_filesystem.hpp"
#include "store/shared_indexes.hpp"

namespace graft {
namespace {

/// The destination's image of the same recipe and lock, if it has one.
struct Predecessor {
    std::optional<Digest> digest;
    /// Set if a build is sure to give that image again.
    std::optional<BuiltImage> reusable;
};

/// What a command fetches from the network is in no lock, so an earlier image then says nothing of
/// what the build would give now.
bool has_networked_command(const PinnedRecipe& pinned, const CommandOptions& options) {
    return std::ranges::any_of(pinned.stages, [&](const PinnedStage& stage) {
        return std::ranges::any_of(stage.steps, [&](const PinnedStep& each) {
            const auto* run = std::get_if<Pinned<RunStep>>(&each.action);
            return run != nullptr && has_network(run->step, options);
        });
    });
}

/// Whether pip may choose otherwise than it did for the earlier image of the same inputs. A wheel
/// that needed nothing then needs nothing now.
bool asked_an_index(const Image& earlier, const PinnedRecipe& pinned) {
    const Lock lock = BuildRecord::carried_by(earlier.config).lock;
    for (std::size_t i = 0; i < lock.steps.size(); ++i) {
        const auto& requirements = lock.steps[i].requirements;
        const PinnedStep& step = pinned.steps()[i];
        const bool had_all = requirements && requirements->wheels &&
                             requirements->wheels->empty() && lock.broken.empty();
        if (step.is_open() && (!had_all || !step.requirements()->lines.empty())) {
            return true;
        }
    }
    return false;
}

/// The tag's image, if it was built from the planned base, steps and inputs.
std::optional<BuiltImage> find_as_planned(const std::string& tag, const BuildRecord& planned,
                                          const PublishJob& job) {
    try {
        const Image image = job.workspace->load(
            job.destination, job.destination->manifest({.tag = tag}), std::nullopt);
        if (!planned.repeats(BuildRecord::carried_by(image.config))) {
            return std::nullopt;
        }
        return BuiltImage{.image = image, .commits = labelled_commits(image.config)};
    } catch (const Error&) {
        return std::nullopt;  // there is no such tag, or its image is somebody else's
    }
}

Predecessor find_predecessor(const PublishJob& job) {
    const Strings& fixed = job.tags.fixed;
    Strings tags = job.pinned->recipe.publish.floating;
    const bool is_networked = has_networked_command(*job.pinned, job.options->build.commands);
    tags.insert(is_networked ? tags.begin() : tags.end(), fixed.begin(), fixed.end());
    const BuildRecord planned = BuildRecord::of(*job.pinned, job.options->build.created);
    for (const std::string& tag : tags) {
        const auto earlier = find_as_planned(tag, planned, job);
        if (!earlier) {
            continue;
        }
        const Digest digest = earlier->image.digest();
        // If the image has the fixed tags already, this is the same job again, not another night.
        const auto names_it = [&](const std::string& each) {
            return job.destination->resolve_tag(each) == digest;
        };
        if ((is_networked || asked_an_index(earlier->image, *job.pinned)) &&
            (fixed.empty() || !std::ranges::all_of(fixed, names_it))) {
            return {.digest = digest};
        }
        job.workspace->reporter().note(
            "nothing is new: {}:{} has the same base, steps and inputs; --rebuild would build it again",
            job.destination->name(), tag);
        return {.digest = digest, .reusable = earlier};
    }
    return {};
}

std::optional<std::vector<CheckResult>> standing_pass_of(const Image& image,
                                                         const PublishJob& job) {
    if (job.suite.checks.empty()) {
        return std::vector<CheckResult>();
    }
    auto rows = job.verdict_key && !job.options->checks.retry_known_bad
                    ? find_standing_pass(image.digest(), *job.verdict_key, *job.destination)
                    : std::nullopt;
    // A pass that trusted an index is not the full proof that --no-lazy asks for.
    const bool lacks_proof =
        rows && !job.workspace->lazy().is_on() && std::ranges::any_of(*rows, &CheckResult::is_lazy);
    return lacks_proof ? std::nullopt : std::move(rows);
}

/// Prepares the image for its checks, which shows whether they would see the files that the build
/// did.
bool has_true_indexes(const Image& image, const PublishJob& job) {
    Workspace& workspace = *job.workspace;
    prepare_to_run(image, job.options->build.commands.require_sandbox(), workspace);
    if (find_false_index(indexes_shared_with(image, *job.destination, workspace), image,
                         workspace)) {
        workspace.reporter().warn("a shared index does not fit its layer, so the steps run again");
        return false;
    }
    return true;
}

BuiltImage build_for(const PublishJob& job, const std::optional<TreeFormat>& unpack,
                     Uploads& uploads) {
    BuildOptions options = job.options->build;
    options.unpack = unpack;
    options.destination = job.destination.get();
    options.related_tags = job.pinned->recipe.publish.floating;
    options.listener = &uploads;
    options.keeps_failures = true;
    return build_image(*job.pinned, options, *job.workspace);
}

/// `was_rebuilt` says that the destination has an image of the same inputs, which was not reused.
void require_tags_free(const Digest& digest, bool was_rebuilt, const PublishJob& job) {
    try {
        require_fixed_tags_free(job.tags.fixed, digest, *job.destination);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::Failed || !was_rebuilt) {
            throw;
        }
        throw Error(
            error.kind(), error.what(),
            "the same inputs gave another image, as a command with the network can; put the date in each fixed tag, or add --network=none or --force");
    }
}

void require_nothing_broken(const Image& image) {
    if (const Strings broken = BuildRecord::carried_by(image.config).lock.broken; !broken.empty()) {
        throw Error::failed("the build leaves requirements unmet, so no tag was moved: {}",
                            join(broken, "; "))
            .with_hint(
                "install them with 'deps: true' on a 'wheel' step or with a 'pip' step, or accept them with 'deps: false' on the step that is named");
    }
}

Candidate candidate_of(const BuiltImage& built, const PublishJob& job) {
    Candidate candidate{.destination = job.pinned->recipe.publish.to,
                        .digest = built.image.digest(),
                        .workdir = built.image.config.settings().workdir,
                        .record = BuildRecord::carried_by(built.image.config),
                        .tags = job.tags,
                        .suite = job.suite};
    candidate.tags.commits = built.commits;
    return candidate;
}

}  // namespace

PublishJob::PublishJob(const ResolvedRecipe& recipe, const PublishOptions& given, Workspace& opened)
    : pinned(&recipe.pinned),
      options(&given),
      workspace(&opened),
      suite(recipe.suite),
      tags{.fixed = given.tags, .started = given.started, .is_recorded = given.attest},
      results(given.results),
      destination(opened.open(pinned->recipe.publish.to)) {
    if (given.tags.empty()) {
        tags.fixed = pinned->recipe.publish.tags;
        tags.floating = pinned->recipe.publish.floating;
    }
    opened.lazy().trust(destination);
    if (!given.build.use_shared_indexes) {
        opened.lazy().refuse_shared_indexes();
    }
    MountSources mounts({given.results}, opened);
    pin_copies(suite, {}, mounts);
}

void CandidateImage::finish_uploads(const PublishJob& job) const {
    if (uploads) {
        uploads->finish(image);
    } else if (std::holds_alternative<InStore>(candidate.destination)) {
        // Each local name keeps its own list of the layers that it borrows.
        push_blobs(image, *job.destination, job.workspace->reporter());
    }
}

CandidateImage find_or_build(const PublishJob& job, ChecksRun checks) {
    auto [earlier, reusable] = job.options->rebuild ? Predecessor() : find_predecessor(job);
    const bool checks_here = checks == ChecksRun::Here;
    std::optional<TreeFormat> unpack;
    if (checks_here && job.suite.runs_commands()) {
        unpack = job.options->build.commands.require_sandbox().tree_format();
    }
    auto standing = checks_here && reusable ? standing_pass_of(reusable->image, job) : std::nullopt;
    if (!standing) {
        job.destination->prove_writable();  // before any long work, so a wrong login costs seconds
        if (reusable && unpack && !has_true_indexes(reusable->image, job)) {
            reusable.reset();
        }
    }

    auto uploads =
        reusable ? nullptr : std::make_unique<Uploads>(job.destination, job.workspace->reporter());
    const BuiltImage built = reusable ? *reusable : build_for(job, unpack, *uploads);
    require_nothing_broken(built.image);
    const bool is_unchanged = earlier == built.image.digest();
    if (!job.options->force) {
        require_tags_free(built.image.digest(), earlier && !reusable, job);
    }
    if (checks_here && is_unchanged && !reusable) {
        standing = standing_pass_of(built.image, job);
    }
    return {.candidate = candidate_of(built, job),
            .image = built.image,
            .is_unchanged = is_unchanged,
            .uploads = std::move(uploads),
            .standing_pass = std::move(standing)};
}

}  // namespace graft
