#pragma once

#include "containers/launch.hpp"
#include "repro/subject.hpp"

namespace graft {

struct ReproRequest {
    /// Of the container; empty for the subject's own.
    std::string name;
    /// Docker's, to go on top of the subject's.
    std::vector<std::string> flags;
    std::optional<std::string> entrypoint;
    /// Empty for a shell.
    std::vector<std::string> command;
    StreamsWanted streams;
    /// Without the edits of an earlier time.
    bool fresh = false;
    bool auto_remove = false;
};

/// Runs the command in the subject's container, which is made if need be, and else started again,
/// or joined if it is running. `connect` is called when the slow part is over.
/// It enters a sandbox: see there.
Outcome reproduce(const ReproSubject& subject, const ReproRequest& request, const fs::path& home,
                  Reporter& reporter, const std::function<Attachment()>& connect);

/// Gives the image to Docker, and returns the `docker run` command that goes with it.
std::vector<std::string> hand_to_docker(const ReproSubject& subject, const ReproRequest& request,
                                        const fs::path& home, Reporter& reporter);

}  // namespace graft
