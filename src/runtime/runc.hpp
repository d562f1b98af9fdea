#pragma once

#include <variant>

#include "runtime/process_spec.hpp"
#include "support/os/host_process.hpp"
#include "support/os/process.hpp"

namespace graft {

/// A child of ours in a container, and our ends of its streams.
struct ContainerProcess {
    HostProcess process;
    bool is_first = false;
    /// If set, `input` and `output` are both the terminal's master, and there is no `errors`.
    bool has_terminal = false;
    Fd input;
    Fd output;
    Fd errors;
};

struct StartFailure {
    /// As in Docker, the status is 127 for a missing program, 126 if it cannot be run, else 125.
    int status = 0;
    std::string reason;
};

using Start = std::variant<ContainerProcess, StartFailure>;

/// The container of one bundle. runc only starts its processes: they become our children, so that
/// their status and their signals go through nobody else.
class Runc {
public:
    explicit Runc(fs::path bundle) : bundle_(std::move(bundle)) {}

    [[nodiscard]] Start run(StreamsWanted streams) const;
    [[nodiscard]] Start exec(const ProcessSpec& process, bool with_input) const;
    /// Returns false where there is no freezer cgroup.
    [[nodiscard]] bool pause() const;
    void resume() const noexcept { clean_up({"resume"}); }
    /// Kills whatever is left, and forgets the container.
    void remove() const noexcept { clean_up({"delete", "--force"}); }

private:
    [[nodiscard]] Command command(Strings arguments) const;
    [[nodiscard]] Start start(Strings arguments, StreamsWanted streams) const;
    void clean_up(Strings arguments) const noexcept;

    fs::path bundle_;
};

}  // namespace graft
