#include "cli/command_line.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/help/examples.hpp"
#include "cli/help/hints.hpp"
#include "cli/help/layout.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// "--tag" for "-t,--tag NAME".
std::string_view long_name(std::string_view spelling) {
    return cut(spelling.substr(spelling.find("--")), " ").before;
}

}  // namespace

CommandLine::CommandLine(std::string name, const Subcommand& command, Manner manner,
                         std::span<const std::string> words, Console& console)
    : name_(std::move(name)),
      command_(&command),
      dialect_(command.dialect),
      manner_(manner),
      words_(words),
      console_(&console) {
    // In Docker, -h is --hostname.
    flag(dialect_ == Dialect::Graft ? "-h,--help" : "--help", "Print this help", wants_help_);
    if (dialect_ == Dialect::Graft) {
        declare("--json", "Print the result as one JSON document", true,
                [&console](const std::string& text) { console.use_json(text == "true"); });
    }
}

void CommandLine::operand(std::string_view name, std::string_view help, std::string& target,
                          Presence presence) {
    operands_.push_back(
        {.name = name, .help = help, .presence = presence, .store = into(target, std::identity())});
}

void CommandLine::operand(std::string_view name, std::string_view help, std::string& target,
                          std::function<std::string()> fallback) {
    operand(name, help, target, Presence::Optional);
    operands_.back().fallback = std::move(fallback);
}

void CommandLine::operands(std::string_view name, std::string_view help, Strings& target,
                           Presence presence) {
    operands_.push_back({.name = name,
                         .help = help,
                         .presence = presence,
                         .repeats = true,
                         .store = [&target](const std::string& text) { target.push_back(text); }});
}

void CommandLine::flag(std::string_view spelling, std::string_view help, bool& target) {
    declare(spelling, help, true, [&target](const std::string& text) { target = text == "true"; });
}

void CommandLine::negation(std::string_view spelling, std::string_view help, bool& target) {
    declare(spelling, help, true, [&target](const std::string& text) { target = text != "true"; });
}

void CommandLine::flag(std::string_view spelling, std::string_view help, std::string& target) {
    declare(spelling, help, false, into(target, std::identity()));
}

void CommandLine::flag(std::string_view spelling, std::string_view help, Strings& target) {
    declare(spelling, help, true, [&target](const std::string& text) { target.push_back(text); });
}

void CommandLine::flag(std::string_view spelling, std::string_view help, Parser parse) {
    declare(spelling, help, false,
            deferred(spelling, [parse = std::move(parse)](const std::string& text) {
                if (!text.empty()) {
                    parse(text);
                }
            }));
}

void CommandLine::repeatable(std::string_view spelling, std::string_view help, Parser parse) {
    declare(spelling, help, true, deferred(spelling, std::move(parse)));
}

void CommandLine::add(const std::vector<Flag>& flags) {
    append(flags_, flags);
}

void CommandLine::extend_help(std::function<std::string(const Strings& operands)> describe) {
    more_help_ = std::move(describe);
}

void CommandLine::declare(std::string_view spelling, std::string_view help, bool repeats,
                          Parser store) {
    const std::string_view name = long_name(spelling);
    flags_.push_back(
        {.name = name.substr(2),
         .letter = spelling.starts_with("--") ? '\0' : spelling[1],
         .value = cut(spelling, " ").after,
         .help = help,
         .apply = [this, name, repeats, store = std::move(store)](const std::string& text) {
             if (++times_given_[name] > 1 && !repeats && dialect_ == Dialect::Graft &&
                 !acts_as_docker()) {
                 throw Error::bad_input("it may be given only once");
             }
             store(text);
         }});
}

CommandLine::Parser CommandLine::deferred(std::string_view spelling, Parser parse) {
    return [this, name = long_name(spelling), parse = std::move(parse)](const std::string& text) {
        deferred_.emplace_back([=] { in_context(name, [&] { parse(text); }); });
    };
}

void CommandLine::parse(const std::function<void()>& before_parsers) {
    wants_help_ = words_.size() == 1 && words_.front() == "-h";
    Operands found = wants_help_ ? Operands() : read_flags();
    if (wants_help_) {
        console_->result(help(found.words));
        throw HelpShown();
    }
    has_read_flags_ = true;
    append(dialect_ == Dialect::Graft ? found.words : rest_, found.rest);
    assign_operands(found.words);
    has_operands_ = true;
    before_parsers();
    for (const auto& parser : deferred_) {
        parser();
    }
}

Operands CommandLine::read_flags() {
    try {
        return parse_flags(
            words_, flags_,
            dialect_ == Dialect::Docker ? FlagsEnd::AtFirstOperand : FlagsEnd::AtDoubleDash);
    } catch (const Error& error) {
        if (dialect_ == Dialect::Graft && contains(words_, "--json")) {
            console_->use_json(true);
        }
        if (const auto* unknown = dynamic_cast<const UnknownFlag*>(&error)) {
            throw Error(error).with_hint(
                hint_for_flag(name_, command_->name, unknown->spelling(),
                              transformed<std::string_view>(flags_, &Flag::name)));
        }
        if (dialect_ != Dialect::Graft) {
            throw;
        }
        throw usage_error(describe_with_hint(error));
    }
}

void CommandLine::assign_operands(std::span<const std::string> words) const {
    for (const Operand& operand : operands_) {
        if (words.empty() && operand.presence == Presence::Required) {
            throw Error::bad_input("an argument is missing: {}", operand.name)
                .with_hint("write " + synopsis());
        }
        if (words.empty() && operand.fallback) {
            operand.store(operand.fallback());
        }
        const std::size_t count =
            operand.repeats ? words.size() : std::min<std::size_t>(words.size(), 1);
        std::ranges::for_each(words.first(count), operand.store);
        words = words.subspan(count);
    }
    if (!words.empty()) {
        throw Error::bad_input("'{}' is one argument too many", words.front())
            .with_hint("write " + synopsis());
    }
}

bool CommandLine::has(std::string_view flag) const {
    return times_given_.contains(flag);
}

void CommandLine::exclude(std::string_view flag,
                          std::initializer_list<std::string_view> others) const {
    for (const std::string_view other : others) {
        if (has(flag) && has(other)) {
            throw usage_error(fmt::format("{} excludes {}", flag, other));
        }
    }
}

void CommandLine::require(std::string_view flag, std::string_view needed) const {
    if (has(flag) && !has(needed)) {
        throw usage_error(fmt::format("{} requires {}", flag, needed));
    }
}

void CommandLine::require_once(std::string_view flag) const {
    if (has(flag) && times_given_.at(flag) > 1) {
        throw usage_error(fmt::format("{} may be given only once", flag));
    }
}

Error CommandLine::usage_error(std::string problem) const {
    return {ErrorKind::BadInput, std::move(problem), fmt::format("see 'graft {} --help'", name_)};
}

std::string CommandLine::synopsis() const {
    constexpr std::array kEndings{"", " [COMMAND...]", " [-- COMMAND...]"};
    std::string text = fmt::format("graft {} [OPTIONS]", name_);
    for (const Operand& operand : operands_) {
        const std::string name = std::string(operand.name) + (operand.repeats ? "..." : "");
        text += operand.presence == Presence::Required ? " " + name : " [" + name + "]";
    }
    return text + kEndings.at(static_cast<std::size_t>(dialect_));
}

std::string CommandLine::help(const Strings& operands) const {
    std::string arguments;
    for (const Operand& operand : operands_) {
        arguments += help_entry(operand.name, operand.help, kFlagColumn);
    }
    std::string options;
    for (const Flag& flag : flags_) {
        const std::string letter = flag.letter == '\0' ? "" : fmt::format("-{},", flag.letter);
        options += help_entry(trim(fmt::format("{}--{} {}", letter, flag.name, flag.value)),
                              flag.help, kFlagColumn);
    }
    const std::string more = more_help_ ? more_help_(operands) : "";
    return fmt::format("{}\n\nUsage: {}\n{}{}{}{}{}", command_->summary, synopsis(),
                       help_section("Arguments", arguments), help_section("Options", options),
                       describe_examples(command_->name), more.empty() ? "" : "\n", more);
}

}  // namespace graft
