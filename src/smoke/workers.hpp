#pragma once

#include <unistd.h>

#include <vector>

#include "smoke/report.hpp"

namespace graft::smoke {

/// Processes that run at once, each with findings that this one can read. A GPU fault aborts the
/// process that meets it, and a hung one never returns, so none of that work is done here.
class Workers {
public:
    /// Each worker calls `work(index, findings)`, and has passed if that returns.
    template <typename Work>
    static std::vector<Findings> run(std::size_t count, double timeout, const Work& work) {
        Workers workers(count);
        for (std::size_t i = 0; i < count; ++i) {
            if (workers.start(i)) {
                work(i, workers.findings_[i]);
                workers.findings_[i].fail(Verdict::Passed, "");
            }
        }
        return workers.await(timeout);
    }

private:
    explicit Workers(std::size_t count);

    /// Returns true in the new process.
    bool start(std::size_t index);
    std::vector<Findings> await(double timeout);

    std::span<Findings> findings_;
    std::vector<pid_t> running_;
};

}  // namespace graft::smoke
