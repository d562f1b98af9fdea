#include "repro/ci_job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "resolve/inputs/ci_workflow.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// "[CALLER / ]NAME / test (CONFIG, SHARD, SHARDS, RUNNER[, MODE...])"
struct TestName {
    std::string name;
    Strings matrix;
};

TestName parse_test_name(const std::string& text) {
    const Cut call = cut(text, " (");
    const Cut last = cut_last(call.before, " / ");
    const Cut caller = cut_last(last.before, " / ");
    TestName parsed{.name = std::string(caller.found ? caller.after : last.before)};
    std::string_view values = call.after;
    consume_suffix(values, ")");
    parsed.matrix = transformed<std::string>(split(values, ','), trim);
    if (!last.after.starts_with("test") || parsed.matrix.size() < 3 ||
        !parse_unsigned(parsed.matrix[1]) || !parse_unsigned(parsed.matrix[2])) {
        throw Error::bad_input("the job '{}' is not a shard of PyTorch's tests", text)
            .with_hint(
                "paste the address of a job such as 'NAME / test (default, 1, 6, ...)'; a failed build leaves no wheel to try");
    }
    return parsed;
}

std::pair<CiTest, RocmBuild> find_test(const CiWorkflow& workflow, const std::string& name) {
    for (const CiTest& test : workflow.tests) {
        const auto build = std::ranges::find_if(workflow.builds, [&](const RocmBuild& each) {
            return contains(test.needs, each.job_id);
        });
        if (test.name == name && build != workflow.builds.end()) {
            return {test, *build};
        }
    }
    throw Error::bad_input("the job '{}' does not test one of its workflow's ROCm builds", name)
        .with_hint("only ROCm jobs can be reproduced");
}

EnvList variables_of(const WorkflowRun& run, const TestName& shard, const CiTest& test,
                     const RocmBuild& build) {
    const auto mode = [&](const char* name) { return contains(shard.matrix, name) ? "1" : "0"; };
    EnvList env{{"BUILD_ENVIRONMENT", build.environment},
                {"TEST_CONFIG", shard.matrix[0]},
                {"SHARD_NUMBER", shard.matrix[1]},
                {"NUM_TEST_SHARDS", shard.matrix[2]},
                {"TESTS_TO_INCLUDE", contains(test.selection, "${{") ? "" : test.selection},
                {"TESTS_TO_EXCLUDE", contains(test.exclusion, "${{") ? "" : test.exclusion},
                {"PYTORCH_TEST_CUDA_MEM_LEAK_CHECK", mode("mem_leak_check")},
                {"PYTORCH_TEST_RERUN_DISABLED_TESTS", mode("rerun_disabled_tests")},
                {"MAX_JOBS", std::to_string(std::max<std::size_t>(cpu_count(), 3) - 2)},
                {"SHA1", run.commit},
                {"BRANCH", run.branch},
                {"GITHUB_RUN_ID", std::to_string(run.id)}};
    if (const auto number = cut_last(run.branch, "/").after;
        run.branch.starts_with("ciflow/") && parse_unsigned(number)) {
        env.emplace_back("PR_NUMBER", number);
    }
    return env;
}

}  // namespace

JobUrl JobUrl::parse(const std::string& text) {
    const std::string address = Url::parse(text).redacted();
    const auto parts = split(cut(address, "://").after, '/');
    const bool fits = parts.size() >= 8 && parts[3] == "actions" && parts[4] == "runs" &&
                      parts[6] == "job" && is_word(parts[1], "-_.") && is_word(parts[2], "-_.");
    const auto job = fits ? parse_unsigned(parts[7]) : std::nullopt;
    if (!job) {
        throw Error::bad_input("{} is not the address of a job", address)
            .with_hint("open the red job itself; its address ends in /actions/runs/RUN/job/JOB");
    }
    return {.repo = fmt::format("{}/{}", parts[1], parts[2]), .job = *job};
}

CiJob CiJob::look_up(const JobUrl& url, Workspace& workspace) {
    GitHubRepository repository(url.repo, workspace);
    const WorkflowJob job = repository.job(url.job);
    const TestName shard = parse_test_name(job.name);
    const WorkflowRun run = repository.run(job.run);
    const auto [test, build] =
        find_test(CiWorkflow::fetch(repository, run.workflow, run.commit), shard.name);
    return {.parameters = {{"repo", url.repo},
                           {"workflow", run.workflow},
                           {"commit", run.commit},
                           {"run", std::to_string(run.id)},
                           {"job", build.job_id}},
            .env = overlay_env(variables_of(run, shard, test, build),
                               {{"GITHUB_REPOSITORY", url.repo},
                                {"JOB_ID", std::to_string(url.job)},
                                {"JOB_NAME", job.name}}),
            .command = fmt::format("cd /var/lib/jenkins/pytorch && .ci/pytorch/{}test.sh",
                                   shard.matrix[0] == "multigpu" ? "multigpu-" : "")};
}

}  // namespace graft
