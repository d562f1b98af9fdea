#include "cli/console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "support/json.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

using namespace std::chrono_literals;

/// Progress is not worth failing for.
void write_stderr(std::string_view text) {
    static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

std::size_t terminal_width() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string describe(const Activity& activity, bool with_bar) {
    constexpr std::size_t kBarWidth = 20;
    const std::uint64_t done = activity.done;
    std::string label = printable(activity.label);
    if (activity.total == 0) {
        return done == 0 ? label : fmt::format("{}: {}", label, format_size(done));
    }
    const std::string amount =
        fmt::format("{} of {}", format_size(done), format_size(activity.total));
    if (!with_bar) {
        return fmt::format("{}: {}", label, amount);
    }
    const std::size_t filled = kBarWidth * std::min(done, activity.total) / activity.total;
    return fmt::format("[{:<{}}] {:>20}  {}", std::string(filled, '='), kBarWidth, amount, label);
}

}  // namespace

Console::Console()
    : terminal_(isatty(STDERR_FILENO) == 1 && environment_variable("TERM") != "dumb"),
      colour_(!environment_variable("NO_COLOR") &&
              (terminal_ || environment_variable("CLICOLOR_FORCE"))) {
    if (is_in_github_actions()) {
        actions_.emplace();
    }
}

Console::~Console() {
    settle();
    enter_phase({});
}

void Console::set_progress(Progress progress) {
    terminal_ = terminal_ && progress == Progress::Auto;
    is_quiet_ = is_quiet_ || progress == Progress::Quiet;
}

void Console::result(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    write_stderr(erase_bars());
    write_all(STDOUT_FILENO, harmless_output(text, actions_.has_value()), "the result");
}

void Console::result(const Json& json, std::string_view text) {
    result(wants_json_ ? pretty_json(json) : std::string(text));
}

void Console::error(std::string_view message, std::string_view hint, const FileLine& origin) {
    const std::scoped_lock lock(mutex_);
    const std::string advice =
        hint.empty() ? "" : fmt::format("\n{}{}", label("hint:", "36"), printable(hint));
    print_lines(actions_
                    ? actions_->error(printable(message) + advice, origin)
                    : fmt::format("{}{}{}\n", label("error:", "31"), printable(message), advice));
}

void Console::note(std::string_view message) {
    if (is_quiet_) {
        return;
    }
    const std::scoped_lock lock(mutex_);
    print_lines(as_line(printable(message)));
}

void Console::warn(std::string_view message) {
    const std::scoped_lock lock(mutex_);
    print_lines(actions_ ? actions_->warning(printable(message))
                         : as_line(label("warning:", "33") + printable(message)));
}

void Console::echo(std::string_view output) {
    if (is_quiet_) {
        return;
    }
    const std::scoped_lock lock(mutex_);
    write_stderr(erase_bars().append(actions_ ? actions_->quote() : "").append(output));
    in_mid_line_ = !output.ends_with('\n');
}

void Console::enter_phase(std::string_view title) {
    const std::scoped_lock lock(mutex_);
    if (actions_) {
        print_lines(actions_->group(printable(title)));
    }
}

void Console::settle() {
    animator_ = {};
}

void Console::show(std::weak_ptr<const Activity> activity) {
    if (is_quiet_) {
        return;
    }
    const std::scoped_lock lock(mutex_);
    activities_.push_back(std::move(activity));
    if (!animator_.joinable()) {
        animator_ = std::jthread([this](const std::stop_token& stop) { animate(stop); });
    }
}

void Console::animate(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!never_.wait_for(lock, stop, terminal_ ? 100ms : 10s,
                            [&] { return stop.stop_requested(); })) {
        if (in_mid_line_) {
            continue;  // a check is part-way through a line of its own
        }
        std::string frame = erase_bars();
        std::erase_if(activities_, [](const auto& activity) { return activity.expired(); });
        for (const auto& weak : activities_) {
            if (const auto activity = weak.lock()) {
                const std::string line = describe(*activity, terminal_);
                frame += as_line(terminal_ ? line.substr(0, terminal_width() - 1) : line);
                bars_drawn_ += terminal_ ? 1 : 0;
            }
        }
        write_stderr(frame);
    }
    write_stderr(erase_bars());
}

std::string Console::label(std::string_view text, std::string_view colour) const {
    return colour_ ? fmt::format("\x1b[1;{}m{}\x1b[0m ", colour, text) : fmt::format("{} ", text);
}

std::string Console::as_line(std::string_view text) {
    return actions_ ? actions_->note(text) : fmt::format("{}\n", text);
}

void Console::print_lines(const std::string& lines) {
    write_stderr(erase_bars().append(std::exchange(in_mid_line_, false) ? "\n" : "").append(lines));
}

std::string Console::erase_bars() {
    return bars_drawn_ == 0 ? "" : fmt::format("\x1b[{}F\x1b[J", std::exchange(bars_drawn_, 0));
}

std::string format_table(const Rows& rows) {
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i + 1 < row.size(); ++i) {
            widths[i] = std::max(widths[i], row[i].size() + 2);
        }
    }
    std::string table;
    for (const auto& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            table += i + 1 < row.size() ? fmt::format("{:<{}}", printable(row[i]), widths[i])
                                        : printable(row[i]);
        }
        table += '\n';
    }
    return table;
}

}  // namespace graft
