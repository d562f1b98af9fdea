#include "cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "cli/screen.hpp"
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

/// The last column stays free, since some terminals go to the next row once it is written.
std::size_t usable_width() {
    return screen_of(STDERR_FILENO).value_or(ScreenSize()).columns - 1;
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

void Console::error(std::string_view heading, std::span<const Error> causes) {
    error(fmt::format("{}:", heading), "");
    for (const Error& cause : causes) {
        if (actions_) {
            error(cause.what(), cause.hint(), cause.origin());  // so that each line is annotated
            continue;
        }
        const std::scoped_lock lock(mutex_);
        print_lines(fmt::format("  {}\n", printable(cause.what())));
        if (!cause.hint().empty()) {
            print_lines(fmt::format("    {}{}\n", label("hint:", "36"), printable(cause.hint())));
        }
    }
}

void Console::note(std::string_view message) {
    if (is_quiet_) {
        return;
    }
    const std::scoped_lock lock(mutex_);
    print_lines(as_line(printable(message)));
}

void Console::note_in_one_row(std::string_view text, std::string_view ending) {
    constexpr std::size_t kLeastText = 30;
    const std::size_t room = std::max(usable_width(), ending.size() + kLeastText) - ending.size();
    note((terminal_ ? cut_to_width(printable(text), room) : std::string(text)).append(ending));
}

void Console::sum_up() {
    Strings parts;
    const auto add = [&](std::string_view verb, std::uint64_t bytes) {
        if (bytes > 0) {
            parts.push_back(fmt::format("{} {}", verb, format_size(bytes)));
        }
    };
    add("downloaded", totals().downloaded);
    add("built", totals().built);
    add("uploaded", totals().uploaded);
    note("finished in {}{}{}", format_duration(since_start_.seconds()), parts.empty() ? "" : ": ",
         join(parts, ", "));
}

void Console::warn(std::string_view message) {
    const std::scoped_lock lock(mutex_);
    print_lines(actions_ ? actions_->warning(printable(message))
                         : as_line(label("warning:", "33") + printable(message)));
}

void Console::echo(std::string_view output) {
    if (is_quiet_ || !echoes_) {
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
    bars_.emplace_back(std::move(activity));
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
        const std::string erased = erase_bars();
        write_stderr(erased + draw_bars());
    }
    write_stderr(erase_bars());
}

std::string Console::draw_bars() {
    std::erase_if(bars_, [](const ProgressBar& bar) { return bar.has_ended(); });
    // Rows that wrap or scroll off the top could not be erased.
    const std::size_t most_rows = screen_of(STDERR_FILENO).value_or(ScreenSize()).rows - 1;
    std::string frame;
    for (ProgressBar& bar : bars_) {
        const auto row = bar.draw(terminal_ ? std::optional(usable_width()) : std::nullopt);
        if (row && !terminal_) {
            frame += as_line(*row);
        } else if (row && bars_drawn_ < most_rows) {
            frame +=
                fmt::format("\x1b[?7l{}\x1b[?7h\n", *row);  // a character may be two cells wide
            ++bars_drawn_;
        }
    }
    return frame;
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

}  // namespace graft
