#pragma once

#include "recipe/recipe.hpp"
#include "store/workspace.hpp"

namespace graft {

/// `https://HOST/OWNER/NAME/actions/runs/RUN/job/JOB`. Its host is never contacted.
struct JobUrl {
    std::string repo;
    std::uint64_t job = 0;

    static JobUrl parse(const std::string& text);
};

/// One of PyTorch's ROCm test jobs.
struct CiJob {
    /// Those of `pytorch-nightly` that give the image and the wheel that it tested.
    Parameters parameters;
    /// What CI set for it.
    EnvList env;
    /// The shell text that it ran.
    std::string command;

    static CiJob look_up(const JobUrl& url, Workspace& workspace);
};

}  // namespace graft
