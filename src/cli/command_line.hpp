#pragma once

#include <map>

#include "cli/console.hpp"
#include "support/os/file.hpp"
#include "support/text/flags.hpp"

namespace graft {

/// How a command reads its words.
enum class Dialect : std::uint8_t {
    /// Flags and operands come in any order, and a flag with one value may be given once.
    Graft,
    /// Flags end at the one operand, and what follows is a command to run.
    Docker,
    /// As in Docker, but the command to run follows `--`.
    DockerWithDashes,
};

/// Whose output and exit statuses a command has. They are Docker's for the commands that graft has
/// only for Docker's sake, and for all that are called through a link named `docker`.
enum class Manner : std::uint8_t { Own, Dockers };

struct Subcommand;

/// Ends the program once a help text has been printed.
class HelpShown : public std::exception {};

/// The words that follow a command's name. The command declares its operands and flags, each with
/// the variable that gets its value, and then calls `parse`.
class CommandLine : NonMovable {
public:
    /// Checks a value and stores it. An error gets the flag's name as its context.
    using Parser = std::function<void(const std::string&)>;
    enum class Presence : std::uint8_t { Required, Optional };

    /// `name` is as it was typed, which for a member of a group is not the command's own.
    CommandLine(std::string name, const Subcommand& command, Manner manner,
                std::span<const std::string> words, Console& console);

    void operand(std::string_view name, std::string_view help, std::string& target,
                 Presence presence = Presence::Required);
    /// `fallback` gives the value of an operand that is left out, or throws.
    void operand(std::string_view name, std::string_view help, std::string& target,
                 std::function<std::string()> fallback);
    /// Takes all the operands that are left.
    void operands(std::string_view name, std::string_view help, Strings& target,
                  Presence presence = Presence::Required);

    /// `spelling` is as in the help: "--force", or "-t,--tag NAME" for a flag with a value.
    void flag(std::string_view spelling, std::string_view help, bool& target);
    void flag(std::string_view spelling, std::string_view help, std::string& target);
    void flag(std::string_view spelling, std::string_view help, Strings& target);
    /// An empty value counts as none, so that a script may pass a variable that is unset.
    void flag(std::string_view spelling, std::string_view help, Parser parse);
    void repeatable(std::string_view spelling, std::string_view help, Parser parse);
    /// A switch that turns `target` off, such as --no-cache.
    void negation(std::string_view spelling, std::string_view help, bool& target);
    void add(const std::vector<Flag>& flags);
    /// Ends the help with a text that depends on the operands which came with `--help`.
    void extend_help(std::function<std::string(const Strings& operands)> describe);

    /// `before_parsers` runs when the plain variables are set, and before a value can be refused.
    void parse(const std::function<void()>& before_parsers = [] {});

    [[nodiscard]] bool acts_as_docker() const { return manner_ == Manner::Dockers; }
    /// Whether `parse` has found that the command knows all the flags.
    [[nodiscard]] bool has_read_flags() const { return has_read_flags_; }
    /// Whether it has also found all the operands.
    [[nodiscard]] bool has_operands() const { return has_operands_; }
    /// The command to run, in Docker's dialects.
    [[nodiscard]] const Strings& rest() const { return rest_; }
    /// Whether the flag was given, by its long name such as "--keep".
    [[nodiscard]] bool has(std::string_view flag) const;
    void exclude(std::string_view flag, std::initializer_list<std::string_view> others) const;
    void require(std::string_view flag, std::string_view needed) const;
    void require_once(std::string_view flag) const;
    [[nodiscard]] Error usage_error(std::string problem) const;

private:
    struct Operand {
        std::string_view name;
        std::string_view help;
        Presence presence = Presence::Required;
        bool repeats = false;
        Parser store;
        std::function<std::string()> fallback;
    };

    void declare(std::string_view spelling, std::string_view help, bool repeats, Parser store);
    Parser deferred(std::string_view spelling, Parser parse);
    Operands read_flags();
    void assign_operands(std::span<const std::string> words) const;
    [[nodiscard]] std::string synopsis() const;
    [[nodiscard]] std::string help(const Strings& operands) const;

    std::string name_;
    const Subcommand* command_;
    Dialect dialect_;
    Manner manner_;
    std::span<const std::string> words_;
    Console* console_;
    std::vector<Operand> operands_;
    std::vector<Flag> flags_;
    std::map<std::string_view, int> times_given_;
    std::vector<std::function<void()>> deferred_;
    std::function<std::string(const Strings&)> more_help_;
    Strings rest_;
    bool wants_help_ = false;
    bool has_read_flags_ = false;
    bool has_operands_ = false;
};

/// A parser that assigns what `parse` returns.
template <typename Target, typename Parse>
CommandLine::Parser into(Target& target, Parse parse) {
    return [&target, parse](const std::string& text) { target = parse(text); };
}

}  // namespace graft
