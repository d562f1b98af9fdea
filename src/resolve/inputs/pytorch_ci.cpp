#include <fmt/core.h>

#include <algorithm>

#include "resolve/inputs/ci_workflow.hpp"
#include "resolve/inputs/github_run.hpp"
#include "resolve/inputs/inputs.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::string_view kUsualBucket = "gha-artifacts";

class CiSearch {
public:
    CiSearch(const PytorchCiInput& input, Sources& sources)
        : input_(&input),
          sources_(&sources),
          repository_(input.repo, sources.workspace()),
          path_(".github/workflows/" + input.workflow) {}

    InputFields find() {
        RunSearch search(
            repository_, input_->run_must_pass, [this](const WorkflowRun& run) { judge(run); },
            reporter());
        const WorkflowRun run = input_->commit.empty() ? find_newest(search) : find_given(search);
        return with_commit(found_, run.commit, repository_.commit_time(run.commit));
    }

private:
    [[nodiscard]] Reporter& reporter() const { return sources_->workspace().reporter(); }

    WorkflowRun find_newest(RunSearch& search) {
        const std::string head = repository_.commit_id(input_->branch);
        const RunFilter filter{.workflow = input_->workflow, .branch = input_->branch};
        bool is_first = true;
        const auto run = search.find(filter, [&](const WorkflowRun& each) {
            if (!is_pull_request(each) && std::exchange(is_first, false) && each.commit != head) {
                reporter().note("passed over {} and any others after {}: {} has not run for them",
                                short_commit(head), short_commit(each.commit), input_->workflow);
            }
            return !is_pull_request(each);
        });
        if (run) {
            return *run;
        }
        if (is_first && CiWorkflow::fetch(repository_, path_, head).is_reusable) {
            throw Error(
                ErrorKind::NotFound, search.failure(filter).what(),
                "other workflows call it, and the runs are theirs; set 'workflow' to one of those");
        }
        throw search.failure(filter);
    }

    WorkflowRun find_given(RunSearch& search) {
        const RunFilter filter{.workflow = input_->workflow,
                               .commit = repository_.commit_id(input_->commit)};
        const bool is_reusable = workflow_at(filter.commit).is_reusable;
        const auto is_wanted = [&](const WorkflowRun& each) {
            return input_->run.empty() || input_->run == std::to_string(each.id);
        };
        auto run = search.find(filter, is_wanted);
        if (!run && is_reusable) {
            run = search.find({.commit = filter.commit}, [&](const WorkflowRun& each) {
                return is_wanted(each) &&
                       std::ranges::any_of(each.called_workflows, [&](const std::string& called) {
                           return contains(called, fmt::format("/{}@", path_));
                       });
            });
        }
        if (!run) {
            throw search.failure(filter);
        }
        return *run;
    }

    /// The checks that cost no API request come first.
    void judge(const WorkflowRun& run) {
        const std::vector<RocmBuild>& builds = workflow_at(run.commit).builds;
        const RocmBuild& build = builds.front();
        const PinnedUrl bundle = find_bundle(run, build);
        if (run.state != "success") {
            require_build_passed(run, builds);
        }
        found_ = {{"run", std::to_string(run.id)},
                  {"build_environment", build.environment},
                  {"image", find_image(run.commit, build)},
                  {"artifact", bundle.url.str()}};
        sources_->remember(bundle);
    }

    /// Gives the workflow with only the builds that `job` chooses.
    const CiWorkflow& workflow_at(const std::string& commit) {
        if (!workflows_.contains(commit)) {
            CiWorkflow workflow = CiWorkflow::fetch(repository_, path_, commit);
            workflow.builds = in_context(fmt::format("{} at {}", path_, short_commit(commit)), [&] {
                return choose_build(workflow.builds, input_->job);
            });
            workflows_[commit] = std::move(workflow);
        }
        return workflows_[commit];
    }

    [[nodiscard]] Url bundle_url(const WorkflowRun& run, const RocmBuild& build) const {
        auto [root, query, has_query] = cut(input_->artifacts, "?");
        consume_suffix(root, "/");
        if (!build.bucket.empty() && !is_word(build.bucket, ".-")) {
            throw Error::bad_input("'{}' is not a bucket's name", build.bucket);
        }
        return Url::parse(fmt::format(
            "{}/{}/{}/{}/artifacts.zip{}{}",
            build.bucket.empty() ? std::string(root)
                                 : replace_all(root, kUsualBucket, build.bucket),
            input_->repo, run.id, percent_encode(build.artifact), has_query ? "?" : "", query));
    }

    /// A builder that has no AWS credentials uploads to GitHub instead.
    PinnedUrl find_bundle(const WorkflowRun& run, const RocmBuild& build) {
        std::string absence;
        try {
            return pin_url(bundle_url(run, build), sources_->workspace());
        } catch (const Error& error) {
            // S3 answers 403 for a missing key to those who may not list the bucket.
            if (error.kind() != ErrorKind::NotFound && error.kind() != ErrorKind::Denied) {
                throw;
            }
            absence = error.what();
        }
        try {
            // A busy branch has many runs that never got far, and asking about each costs too much.
            if ((run.completed && run.state != "cancelled") || !input_->commit.empty()) {
                return find_artifact(repository_, run.id, build.artifact).download;
            }
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::NotFound) {
                throw;
            }
            absence += fmt::format(", and on GitHub {}", error.what());
        }
        throw Error(
            ErrorKind::NotFound, "there is no wheel bundle: " + absence,
            "bundles expire after about 14 days, and a build that failed, was filtered out or is "
            "still running has none; choose another commit");
    }

    void require_build_passed(const WorkflowRun& run, const std::vector<RocmBuild>& builds) {
        std::string state = "absent";
        for (const WorkflowJob& job : repository_.jobs(run.id)) {
            if (std::ranges::none_of(
                    builds, [&](const RocmBuild& build) { return build.is_api_job(job.name); })) {
                continue;
            }
            if (job.state == "success") {
                return;
            }
            // CI always skips either 'build' or 'build-osdc'.
            state = job.state == "skipped" && state != "absent" ? state : job.state;
        }
        throw Error::not_found("its job '{} / build' has not passed ({})", builds.front().name,
                               state)
            .with_hint(run.completed ? "choose another commit"
                                     : "wait for it, or choose another commit");
    }

    std::string find_image(const std::string& commit, const RocmBuild& build) {
        auto [name, selector] =
            build.image_in(input_->images, repository_.tree_id(".ci", "docker", commit));
        const std::string wanted = name.str() + selector.suffix();
        if (!selector.digest) {
            selector.digest = in_context("looking for the image " + wanted, [&] {
                return sources_->workspace()
                    .open(InRegistry{name})
                    ->resolve_tag(selector.tag_or_latest());
            });
        }
        if (!selector.digest) {
            throw Error::not_found("there is no image {}, or it is not public", wanted)
                .with_hint(
                    "only images of main and release branches are made public, some minutes after they "
                    "are built; try again later, or choose another commit");
        }
        return name.str() + selector.suffix();
    }

    const PytorchCiInput* input_;
    Sources* sources_;
    GitHubRepository repository_;
    std::string path_;
    std::map<std::string, CiWorkflow> workflows_;
    InputFields found_;
};

}  // namespace

InputFields resolve_kind(const PytorchCiInput& input, Sources& sources) {
    return CiSearch(input, sources).find();
}

}  // namespace graft
