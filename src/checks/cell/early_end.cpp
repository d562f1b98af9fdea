#include "checks/cell/early_end.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checks/cell/planned_commands.hpp"
#include "checks/cell/test_cases.hpp"
#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::optional<std::string> fail_fast_flag(const PlannedCommand& command) {
    static const Pattern kPytests(R"(^(?:-[lqsv]*x[lqsv]*|--exitfirst|--maxfail=1)$)");
    static const Pattern kUnittests(R"(^(?:-[bcqv]*f[bcqv]*|--failfast)$)");
    const auto flag = std::ranges::find_if(command.words, [&](const std::string& word) {
        return is_one_of(word, {"--failfast", "--stop-on-failure"}) ||
               (command.is_pytest() && kPytests.last_match(word)) ||
               (command.tool == "xmlrunner" && kUnittests.last_match(word));
    });
    return flag == command.words.end() ? std::nullopt : std::optional(*flag);
}

/// Finds a command, besides one harness, that status 1 may have come from or kept from running.
std::optional<std::string> other_command(std::vector<PlannedCommand> commands) {
    while (commands.size() > 1 && commands.back().reads_pipe &&
           is_one_of(commands.back().tool, {"tee", "tail", "cat"})) {
        commands.pop_back();
    }
    if (!commands.empty() && commands.back().role == PlannedCommand::Role::Harness) {
        commands.pop_back();
        std::erase_if(commands, [](const PlannedCommand& each) {
            return each.role == PlannedCommand::Role::Preparation;
        });
    }
    return commands.empty() ? std::nullopt : std::optional(join(commands.back().words, " "));
}

/// Whether some run of pytest has a known-bad failure as its last test.
bool pytest_ends_on_known_failure(const std::vector<TestCase>& tests,
                                  const std::vector<PlannedCommand>& commands) {
    const bool runs_pytest = std::ranges::any_of(commands, &PlannedCommand::is_pytest);
    for (auto test = tests.begin(); test != tests.end(); ++test) {
        const bool is_last_of_run = test + 1 == tests.end() || (test + 1)->started != test->started;
        if (is_last_of_run && (runs_pytest || test->suite == "pytest") && failed_as_known(*test)) {
            return true;
        }
    }
    return false;
}

}  // namespace

void EarlyEnd::see_output(std::string_view line) {
    // With colours, escape codes stand around pytest's lines and between their parts.
    static const Pattern kBanner(R"(^(?:\x1b\[[\d;]*m)*!+ (.+) !+(?:\x1b\[[\d;]*m)*\s*$)");
    static const Pattern kSummary(R"(\d+ (?:passed|failed|errors?).* in \d+\.\d+s)");
    static const Pattern kProgress(R"( \[ *(\d+)%\](?:\x1b\[[\d;]*m)*\s*$)");
    const auto banner = contains(line, "! ") ? kBanner.last_match(line) : std::nullopt;
    if (contains(line, " in ") && kSummary.last_match(line)) {
        pytest_summed_up_ = true;
        pytest_left_tests_ = std::exchange(pytest_is_midway_, false) || pytest_left_tests_;
        // Whatever ends pytest early says so in a banner. Other programs print such lines too.
        pytest_ending_ = last_banner_ ? last_banner_ : pytest_ending_;
    } else if (banner &&
               (contains(*banner, "Exit: ") || contains(*banner, "Interrupted: ") ||
                contains(*banner, "KeyboardInterrupt") || banner->starts_with("stopping after "))) {
        pytest_ending_ = banner;
    } else if (const auto percent =
                   contains(line, "%]") ? kProgress.last_match(line) : std::nullopt) {
        pytest_is_midway_ = percent != "100";
    }
    last_banner_ = banner;
}

std::optional<std::string> EarlyEnd::doubt(const CheckCommand& command, const CheckResult& result,
                                           CheckRunner& runner) const {
    constexpr std::string_view kSkipIt = "or skip the tests that $GRAFT_KNOWN_BAD lists";
    const auto stopped_by = [&](std::string_view cause) {
        return fmt::format(
            "a known-bad test stopped the tests after it ({}); let the harness go on, {}", cause,
            kSkipIt);
    };
    if (std::ranges::none_of(result.tests, failed_as_known)) {
        return pytest_ending_ && !result.tests.empty()
                   ? std::optional("pytest ended before it had run all its tests: " +
                                   *pytest_ending_)
                   : std::nullopt;
    }
    const std::vector<PlannedCommand> commands = plan_commands(command, runner);
    for (const PlannedCommand& each : commands) {
        if (const auto flag = fail_fast_flag(each)) {
            return stopped_by(*flag);
        }
    }
    if (pytest_ending_ || std::ranges::any_of(result.tests, &TestCase::was_cut_off)) {
        return stopped_by(pytest_ending_.value_or("GoogleTest's fail-fast mode"));
    }
    if (pytest_left_tests_) {  // as when xdist gives up on crashed workers, which -q hides
        return stopped_by("pytest never reached 100%");
    }
    if (const auto other = result.exit_code == 1 ? other_command(commands) : std::nullopt) {
        return fmt::format(
            "a known-bad test excuses status 1 only where one test harness is all that runs, and "
            "not beside '{}'; end each harness's line with '|| [ $? -eq 1 -a -s ITS-JUNIT-FILE ]', {}",
            other->substr(0, 80), kSkipIt);
    }
    const bool is_filtered = std::ranges::any_of(commands, [](const PlannedCommand& each) {
        return is_one_of(each.tool, {"tail", "grep"});
    });
    if ((is_filtered || !pytest_summed_up_) &&
        pytest_ends_on_known_failure(result.tests, commands)) {
        return fmt::format(
            "pytest's last test was known-bad, and -x may have stopped it there; let all of pytest's "
            "output through, {}",
            kSkipIt);
    }
    return std::nullopt;
}

}  // namespace graft
