#pragma once

#include "checks/runner/check_runner.hpp"

namespace graft {

/// An image, and the means to check it.
struct CheckSubject {
    /// The maker is empty if no chosen check has a command.
    RunnerMaker make_runner;
    /// Only an audit needs the image. Without `base`, it goes by the image's labels.
    std::optional<Image> image;
    std::optional<Image> base;
    /// The format of the unpacked layers that an audit may read.
    std::optional<TreeFormat> trees;

    /// Whether the commands run in the job's own container.
    bool is_here = false;

    /// Makes a subject whose commands run in containers. The arguments must outlive it.
    static CheckSubject in(const Sandbox& sandbox, const Image& image, Workspace& workspace) {
        return {.make_runner = in_containers(image, sandbox, workspace),
                .image = image,
                .trees = sandbox.tree_format()};
    }
};

}  // namespace graft
