#include "cli/command_line.hpp"

#include <fmt/core.h>

#include <sstream>

#include "cli/command_table.hpp"
#include "containers/launch.hpp"
#include "support/error.hpp"
#include "support/text/strings.hpp"
#include "support/version.hpp"

namespace graft {
namespace {

class CommandLine : NonMovable {
public:
    explicit CommandLine(Arguments& arguments) : table_(app_, arguments) {
        app_.set_version_flag("--version",
                              fmt::format("graft {} (commit {})", own_version(), own_commit()),
                              "Print the version and the commit");
        app_.add_flag("--json", arguments.json, "Print the result as one JSON document");
        app_.require_subcommand(0, 1);
        app_.footer(
            "Exit status: 0 done, 1 failed, 2 bad usage or input, 3 the checks did not pass or something\ngot worse, 130 interrupted. 'graft COMMAND --help' lists a command's flags.");
    }

    CommandFunction parse(int argc, char** argv, Console& console) {
        try {
            app_.parse(argc, argv);
        } catch (const CLI::Success& request) {
            std::ostringstream text;
            app_.exit(request, text, text);
            console.result(text.str());
            return nullptr;
        } catch (const CLI::ParseError& error) {
            throw usage_error(error.what());
        }
        if (table_.chosen() == nullptr) {
            throw usage_error("a command is needed");
        }
        return table_.chosen();
    }

private:
    [[nodiscard]] Error usage_error(const std::string& problem) const {
        if (const auto commands = app_.get_subcommands(); !commands.empty()) {
            return {ErrorKind::BadInput, problem,
                    fmt::format("see 'graft {} --help'", commands.front()->get_name())};
        }
        if (const auto words = app_.remaining();
            !words.empty() && !words.front().starts_with('-')) {
            return {ErrorKind::BadInput, fmt::format("unknown command '{}'", words.front()),
                    suggest(words.front(), table_.names())};
        }
        return {ErrorKind::BadInput, problem, "see 'graft --help'"};
    }

    CLI::App app_{
        "Adds wheels and source trees to a huge image as new layers, checks it, and tags it.",
        "graft"};
    CommandTable table_;
};

}  // namespace

CommandFunction parse_command_line(int argc, char** argv, Arguments& arguments, Console& console) {
    const std::map<std::string_view, CommandFunction> read_their_own_flags{
        {"run", run_container_command},
        {"exec", exec_command},
        {"repro", repro_command},
        {kSuperviseCommand, supervise_command}};
    std::span<char*> words = std::span(argv, static_cast<std::size_t>(argc)).subspan(1);
    if (words.size() > 1 && std::string_view(words.front()) == "--json") {
        arguments.json = true;
        words = words.subspan(1);
    }
    if (!words.empty() && read_their_own_flags.contains(words.front())) {
        arguments.words.assign(std::next(words.begin()), words.end());
        arguments.passes_status_on = true;
        return read_their_own_flags.at(words.front());
    }
    return CommandLine(arguments).parse(argc, argv, console);
}

}  // namespace graft
