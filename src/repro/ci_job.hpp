#pragma once

#include "recipe/recipe.hpp"
#include "store/workspace.hpp"

namespace graft {

/// The address `https://HOST/OWNER/NAME/actions/runs/RUN/job/JOB`, whose host is never contacted.
struct JobUrl {
    std::string repo;
    std::uint64_t job = 0;

    static JobUrl parse(const std::string& text);
};

/// A ROCm test job of PyTorch's CI.
struct CiJob {
    /// The parameters of `pytorch-nightly` that give the image and the wheel that the job tested.
    Parameters parameters;
    /// The variables that CI set, and the shell text that it ran.
    EnvList env;
    std::string command;

    static CiJob look_up(const JobUrl& url, Workspace& workspace);
};

}  // namespace graft
