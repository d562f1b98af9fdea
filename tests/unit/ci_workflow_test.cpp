// The shapes that PyTorch's workflow files have had, each written out anew.

#include "resolve/inputs/ci_workflow.hpp"

#include <fmt/core.h>

#include "support/text/strings.hpp"
#include "testing.hpp"

namespace graft::testing {
namespace {

struct Job {
    std::string id = "rocm-build";
    std::string environment = "linux-rocm";
    std::string image = "ci-image:rocm-n";
    std::string uses = "./.github/workflows/_linux-build.yml";
    /// An extra key of the job itself.
    std::string line;
};

std::vector<RocmBuild> builds_of(const std::vector<Job>& jobs) {
    std::string text = "on: push\njobs:\n";
    for (const auto& [id, environment, image, uses, line] : jobs) {
        text += fmt::format(
            "  {}:\n    uses: {}\n    {}\n    with:\n      build-environment: {}\n      docker-image-name: {}\n",
            id, uses, line, environment, image);
    }
    return CiWorkflow::parse(text, "w.yml").builds;
}

std::string chosen(const std::vector<Job>& jobs, const std::string& pattern = "") {
    std::string id;
    const std::string error =
        error_of([&] { id = choose_build(builds_of(jobs), pattern).front().job_id; });
    return id + error;
}

std::string image_for(const std::string& name) {
    const Reference image =
        RocmBuild{.image = name}.image_in(RepositoryName::parse("r.example/ci"), "7ree");
    return image.repository.str() + image.selector.suffix();
}

TEST_CASE("a workflow's odd YAML does not hide its ROCm build") {
    const CiWorkflow workflow = CiWorkflow::parse(R"(name: not-the-files-name
on:
  workflow_call:
  workflow_dispatch:
  schedule:
    - cron: 29 8 * * *  # daily
  push:
    branches: [main,
# in the first column
      release/*,
    ]
env: &shared {A: 3.10}
jobs:
  label:
    uses: pytorch/pytorch/.github/workflows/_runner-determinator.yml@main
    if: ${{ (github.event_name != 'schedule' || true) && !cancelled() }}
  plain:
    runs-on: ubuntu-latest
    env: *shared
    steps: [{run: echo rocm}]
  # old-rocm-build:
  #   uses: ./.github/workflows/_linux-build.yml
  
  build-of-rocm-py3_10-first:
    name: rocm-py3_10-benchmark-build
    if: >-
      (github.event_name != 'schedule') &&
      github.repository_owner == 'pytorch'
    needs: [label, no-such-job]
    uses: ./.github/workflows/_linux-build.yml
    with:
      runner_prefix: "${{ needs.label.outputs.type }}"
      ci-docker-hash: ${{ needs.label.outputs.hash }}
      build-environment:  linux-jammy-rocm-py3_10
      docker-image-name: >
        ci-image:pytorch-linux-jammy-rocm-n-py3
      test-matrix: |
        { include: [
          { config: "default", runner: "${{ needs.label.outputs.type }}gpu" },

        ]}
    secrets: inherit
  rocm-test:
    name: rocm-py3_10-benchmark-build
    needs: build-of-rocm-py3_10-first
    uses: ./.github/workflows/_rocm-test.yml
    with:
      build-environment: linux-jammy-rocm-py3_10
      docker-image: ${{ needs.build-of-rocm-py3_10-first.outputs.docker-image }}
  windows:
    uses: ./.github/workflows/_win-build.yml
    with: {build-environment: win-rocm}
)",
                                                  "w.yml");
    REQUIRE(workflow.builds.size() == 1);
    const RocmBuild& build = workflow.builds.front();
    CHECK(build.artifact == "linux-jammy-rocm-py3_10");
    CHECK(build.image == "ci-image:pytorch-linux-jammy-rocm-n-py3");
    CHECK(build.is_api_job("rocm-py3_10-benchmark-build / build"));
    CHECK(workflow.is_reusable);
    CHECK(workflow.calls.empty());
}

TEST_CASE("a build is known by the workflow that it uses") {
    CHECK(chosen({{.uses = "./.github/workflows/_linux-build-label.yml"}}) == "rocm-build");
    CHECK(chosen({{.uses = "pytorch/pytorch/.github/workflows/_linux-build.yml@release/2.9"}}) ==
          "rocm-build");
    CHECK(contains(chosen({{.uses = "./.github/workflows/_linux-test.yml"}}), "no ROCm build"));
    CHECK(contains(chosen({{.environment = "linux-cuda"}}), "no ROCm build"));
}

TEST_CASE("a job that is turned off does not count") {
    for (const char* off :
         {"if: false", "if: false # for now", "if: ${{ false }}", "if: False && a"}) {
        CHECK(chosen({{.id = "off", .image = "other", .line = off}, {.id = "on"}}) == "on");
    }
    for (const char* on :
         {"if: false && a || b", "if: a != false", "if: ${{ startsWith(a, 'b') }}"}) {
        CHECK(chosen({{.line = on}}) == "rocm-build");
    }
}

TEST_CASE("a real choice between builds is left to the user") {
    const std::vector<Job> two{{.id = "a", .environment = "rocm-mi200"},
                               {.id = "b", .environment = "rocm-mi300"}};
    CHECK(contains(chosen(two), "several ROCm builds: rocm-mi200 (job a), rocm-mi300 (job b)"));
    CHECK(chosen(two, "*300") == "b");
    const std::vector<Job> same_environment{{.id = "a"}, {.id = "b", .image = "other"}};
    CHECK(contains(chosen(same_environment, "linux-rocm"), "several"));
    CHECK(chosen(same_environment, "b") == "b");
    CHECK(choose_build(builds_of({{.id = "a"}, {.id = "b"}}), "").size() == 2);
}

TEST_CASE("an expression is refused wherever it stands in a name") {
    CHECK(contains(chosen({{.image = "ci-image:rocm-${{ matrix.v }}-py3"}}), "expression"));
    CHECK(contains(chosen({{.environment = "linux-rocm${{ inputs.v }}"}}), "expression"));
    CHECK(contains(chosen({{.environment = "${{ inputs.environment }}"}}), "expression"));
    CHECK(chosen({{}, {.id = "cuda", .environment = "${{ a }}", .image = "cuda"}}) == "rocm-build");
}

TEST_CASE("an image's name has had three forms") {
    CHECK(image_for("ci-image:rocm-n-py3") == "r.example/ci:rocm-n-py3-7ree");
    CHECK(image_for("rocm5.7-py3.8") == "r.example/ci:rocm5.7-py3.8-7ree");
    CHECK(image_for("1.ecr.example/pytorch/ci-image:rocm-abc") ==
          "1.ecr.example/pytorch/ci-image:rocm-abc");
}

TEST_CASE("the API names a build's job after it") {
    const RocmBuild build = builds_of({{}}).front();
    CHECK(build.is_api_job("rocm-build / build"));
    CHECK(build.is_api_job("caller / rocm-build / build-osdc"));
    CHECK_FALSE(build.is_api_job("rocm-build / test (default, 1, 6, build)"));
    CHECK(build.is_api_job("rocm-build (1) / build"));
    CHECK_FALSE(build.is_api_job("rocm-build-2 / build"));
    CHECK(RocmBuild{.name = "rocm-${{ inputs.v }}-py3"}.is_api_job("rocm-7.2-py3 / build"));
}

TEST_CASE("a workflow with conflict markers is refused") {
    CHECK(contains(error_of([] {
                       CiWorkflow::parse("jobs:\n  a:\n<<<<<<< HEAD\n    uses: b\n=======\n",
                                         "w.yml");
                   }),
                   "w.yml:"));
}

}  // namespace
}  // namespace graft::testing
