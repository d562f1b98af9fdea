#pragma once

#include "checks/results.hpp"

// The outputs and the summary of a GitHub Actions step. Elsewhere, these do nothing.
namespace graft {

/// What a command has done to an image.
struct ImageOutcome {
    /// Such as "Published".
    std::string_view title;
    /// Without a tag or digest.
    std::string name;
    Digest digest;
    Strings tags;
    std::vector<CheckResult> checks;
    /// An image with any problem is not set as the step's output.
    Strings problems;
};

/// Sets the outputs `image`, `digest` and `tags`, and adds a page to the summary.
void report_to_step(const ImageOutcome& outcome, Reporter& reporter);

void summarise_error(const Error& error, Reporter& reporter);
/// The address of the workflow's run, where its logs and artifacts are.
std::string page_of_this_run();

void add_to_summary(std::string_view markdown, Reporter& reporter);

}  // namespace graft
