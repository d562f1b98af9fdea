#pragma once

#include "containers/launch.hpp"
#include "repro/subject.hpp"

namespace graft {

struct ReproRequest {
    /// The container's name, if it is not to be the subject's own.
    std::string name;
    /// Flags of `docker run`, which override the subject's.
    Strings flags;
    std::optional<std::string> entrypoint;
    /// An empty command opens a shell.
    Strings command;
    StreamsWanted streams;
    /// Whether to throw away the edits of an earlier run.
    bool fresh = false;
    bool auto_remove = false;
};

/// Runs the command in the subject's container, which is made, started again or joined. `connect`
/// is called when the slow part is over. This enters a sandbox, so no thread may exist yet.
Outcome reproduce(const ReproSubject& subject, const ReproRequest& request, const fs::path& home,
                  Reporter& reporter, const std::function<Attachment()>& connect);

/// Gives the image to Docker, and returns the `docker run` command that goes with it.
Strings hand_to_docker(const ReproSubject& subject, const ReproRequest& request,
                       const fs::path& home, Reporter& reporter);

}  // namespace graft
