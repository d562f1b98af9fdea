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
    std::atomic<std::uint64_t> total = 0;
    std::atomic<std::uint64_t> done = 0;
};

/// The bytes that a command has moved and made so far, for its closing summary.
struct Totals {
    std::atomic<std::uint64_t> downloaded = 0;
    std::atomic<std::uint64_t> built = 0;
    std::atomic<std::uint64_t> uploaded = 0;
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
    /// A note whose `text` may be cut short, so that `ending` stays on the same row of a terminal.
    virtual void note_in_one_row(std::string_view text, std::string_view ending) {
        note(std::string(text).append(ending));
    }
    /// Passes on what a command in a container printed.
    virtual void echo(std::string_view output) = 0;

    [[nodiscard]] std::shared_ptr<Activity> begin(std::string label, std::uint64_t total);
    /// Shows the reading of `source` as an activity.
    [[nodiscard]] SourcePtr track(SourcePtr source, std::string label, std::uint64_t total);
    [[nodiscard]] Totals& totals() { return totals_; }

private:
    friend class Phase;

    virtual void show(std::weak_ptr<const Activity> activity) = 0;
    /// An empty title ends the current phase.
    virtual void enter_phase(std::string_view /*title*/) {}

    Totals totals_;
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

/// Gives "0.4 s", "48 s", "3 min 5 s" or "2 h 10 min".
std::string format_duration(double seconds);

}  // namespace graft
