#pragma once

#include <nlohmann/json_fwd.hpp>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "cli/actions/workflow_commands.hpp"
#include "cli/plain_text.hpp"
#include "cli/progress_bar.hpp"
#include "cli/table.hpp"
#include "support/progress.hpp"
#include "support/time.hpp"

namespace graft {

/// All of graft's printing. The result goes to stdout, and everything else to stderr: with bars on
/// a terminal, and with an occasional plain line elsewhere. GitHub Actions gets groups and
/// annotations.
class Console final : public Reporter {
public:
    Console();
    ~Console() override;

    enum class Progress : std::uint8_t { Auto, Plain, Quiet };
    /// Quiet leaves only results, warnings and errors. Call this before the first activity.
    void set_progress(Progress progress);
    /// For a job of so many runs that their output would bury its progress. Their logs have it.
    void hide_commands_output() { echoes_ = false; }
    void use_json(bool wanted) { wants_json_ = wanted; }
    [[nodiscard]] bool wants_json() const { return wants_json_; }

    void result(std::string_view text);
    /// Prints `json` with --json, and `text` without.
    void result(const nlohmann::json& json, std::string_view text);
    void error(std::string_view message, std::string_view hint, const FileLine& origin = {});
    /// Prints one error that lists several causes, each with its own hint.
    void error(std::string_view heading, std::span<const Error> causes);
    using Reporter::note, Reporter::warn;
    void note(std::string_view message) override;
    void warn(std::string_view message) override;
    void note_in_one_row(std::string_view text, std::string_view ending) override;
    void echo(std::string_view output) override;
    /// Says how long the command has taken, and what it has downloaded, built and uploaded.
    void sum_up();
    /// Clears the bars and ends their thread, until the next activity.
    void settle();

private:
    void show(std::weak_ptr<const Activity> activity) override;
    void enter_phase(std::string_view title) override;
    void animate(const std::stop_token& stop);
    [[nodiscard]] std::string label(std::string_view text, std::string_view colour) const;
    /// The four functions below need the mutex held.
    [[nodiscard]] std::string draw_bars();
    [[nodiscard]] std::string as_line(std::string_view text);
    void print_lines(const std::string& lines);
    [[nodiscard]] std::string erase_bars();

    bool terminal_;
    bool colour_;
    bool wants_json_ = false;
    bool is_quiet_ = false;
    bool echoes_ = true;
    std::mutex mutex_;
    std::optional<WorkflowCommands> actions_;
    /// Nothing notifies this variable: it gives the animator a sleep that a stop request ends.
    std::condition_variable_any never_;
    std::vector<ProgressBar> bars_;
    Stopwatch since_start_;
    std::size_t bars_drawn_ = 0;
    bool in_mid_line_ = false;
    /// The thread starts with the first activity, since a sandbox must be entered before any thread
    /// exists.
    std::jthread animator_;
};

}  // namespace graft
