#pragma once

#include <string>
#include <vector>

#include "registry/reference.hpp"
#include "upstream/github/repository.hpp"

// Reads one of PyTorch's GitHub workflow files for its ROCm builds.
namespace graft {

struct RocmBuild {
    std::string job_id;
    /// The API names its job "<name> / build".
    std::string name;
    std::string environment;
    /// The job's `docker-image-name`.
    std::string image;
    /// The name under which the job uploads its bundle of wheels.
    std::string artifact;
    /// The S3 bucket; empty for PyTorch's default.
    std::string bucket;

    /// `docker_tree` is the git tree id of `.ci/docker`.
    [[nodiscard]] Reference image_in(const RepositoryName& images,
                                     const std::string& docker_tree) const;
    [[nodiscard]] bool is_api_job(std::string_view api_name) const;
};

/// A job that tests what another built.
struct CiTest {
    std::string name;
    /// The ids of the jobs that it waits for.
    Strings needs;
    /// The job's `tests-to-include` and `tests-to-exclude`.
    std::string selection;
    std::string exclusion;
};

struct CiWorkflow {
    /// Builds that the workflow turns off are left out.
    std::vector<RocmBuild> builds;
    std::vector<CiTest> tests;
    /// The paths of the repository's other workflows that it calls, apart from the building blocks
    /// whose names start with `_`.
    Strings calls;
    /// Whether other workflows can call this one.
    bool is_reusable = false;

    /// `file` is for messages.
    static CiWorkflow parse(std::string_view text, const std::string& file);
    /// A workflow with no ROCm build of its own gets the builds and tests of the workflows that it
    /// calls. A missing or broken workflow is `NotFound`.
    static CiWorkflow fetch(GitHubRepository& repository, const std::string& path,
                            const std::string& commit);
};

/// Gives the builds that `job` matches, by environment or else by id. Throws `NotFound` if there
/// are none, and `BadInput` if they differ in more than their names or hold an expression.
std::vector<RocmBuild> choose_build(const std::vector<RocmBuild>& builds, const std::string& job);

}  // namespace graft
