#pragma once

#include <nlohmann/json_fwd.hpp>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "cli/actions/workflow_commands.hpp"
#include "cli/plain_text.hpp"
#include "support/progress.hpp"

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
    void use_json(bool wanted) { wants_json_ = wanted; }
    [[nodiscard]] bool wants_json() const { return wants_json_; }

    void result(std::string_view text);
    /// Prints `json` with --json, and `text` without.
    void result(const nlohmann::json& json, std::string_view text);
    void error(std::string_view message, std::string_view hint, const FileLine& origin = {});
    using Reporter::note, Reporter::warn;
    void note(std::string_view message) override;
    void warn(std::string_view message) override;
    void echo(std::string_view output) override;
    /// Clears the bars and ends their thread, until the next activity.
    void settle();

private:
    void show(std::weak_ptr<const Activity> activity) override;
    void enter_phase(std::string_view title) override;
    void animate(const std::stop_token& stop);
    [[nodiscard]] std::string label(std::string_view text, std::string_view colour) const;
    /// `as_line` and `print_lines` need the mutex held.
    [[nodiscard]] std::string as_line(std::string_view text);
    void print_lines(const std::string& lines);
    [[nodiscard]] std::string erase_bars();

    bool terminal_;
    bool colour_;
    bool wants_json_ = false;
    bool is_quiet_ = false;
    std::mutex mutex_;
    std::optional<WorkflowCommands> actions_;
    /// Nothing notifies this variable: it gives the animator a sleep that a stop request ends.
    std::condition_variable_any never_;
    std::vector<std::weak_ptr<const Activity>> activities_;
    std::size_t bars_drawn_ = 0;
    bool in_mid_line_ = false;
    /// The thread starts with the first activity, since a sandbox must be entered before any thread
    /// exists.
    std::jthread animator_;
};

using Rows = std::vector<Strings>;

/// Columns separated by spaces, one row a line.
std::string format_table(const Rows& rows);

}  // namespace graft
