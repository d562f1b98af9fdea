#pragma once

#include <fmt/core.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "support/stream.hpp"

namespace graft {

/// A long job that moves bytes, which is shown for as long as its worker holds it.
struct Activity {
    std::string label;
    /// The total is zero if it is unknown.
    std::uint64_t total = 0;
    std::atomic<std::uint64_t> done = 0;
};

/// How the libraries tell the user what is happening. Safe to call from any thread.
class Reporter : NonMovable {
public:
    virtual ~Reporter() = default;

    virtual void note(std::string_view message) = 0;
    virtual void warn(std::string_view message) = 0;
    template <typename... Args>
        requires(sizeof...(Args) > 0)
    void note(fmt::format_string<Args...> message, Args&&... args) {
        note(fmt::format(message, std::forward<Args>(args)...));
    }
    template <typename... Args>
        requires(sizeof...(Args) > 0)
    void warn(fmt::format_string<Args...> message, Args&&... args) {
        warn(fmt::format(message, std::forward<Args>(args)...));
    }
    /// Passes on what a command in a container printed.
    virtual void echo(std::string_view output) = 0;

    [[nodiscard]] std::shared_ptr<Activity> begin(std::string label, std::uint64_t total);
    /// Shows the reading of `source` as an activity.
    [[nodiscard]] SourcePtr track(SourcePtr source, std::string label, std::uint64_t total);

private:
    friend class Phase;

    virtual void show(std::weak_ptr<const Activity> activity) = 0;
    /// An empty title ends the current phase.
    virtual void enter_phase(std::string_view /*title*/) {}
};

/// Groups what is reported during its lifetime, so that a log can fold it. Phases do not nest.
class Phase : NonMovable {
public:
    Phase(Reporter& reporter, std::string_view title) : reporter_(&reporter) {
        reporter.enter_phase(title);
    }
    ~Phase() { reporter_->enter_phase({}); }

private:
    Reporter* reporter_;
};

}  // namespace graft
