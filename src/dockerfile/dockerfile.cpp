#include "dockerfile/dockerfile.hpp"

#include <fmt/core.h>

#include <span>

#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// Says whether the line was a parser directive.
bool take_directive(std::string_view line, Dockerfile& dockerfile) {
    const Cut parts = cut(trim(line), "=");
    std::string_view key = parts.before;
    const std::string name = consume_prefix(key, "#") && parts.found ? to_lower(trim(key)) : "";
    const std::string_view value = trim(parts.after);
    if (name == "escape") {
        if (value != "\\" && value != "`") {
            throw Error::bad_input("the escape character must be \\ or `");
        }
        dockerfile.escape = value.front();
    } else if (name == "syntax" && !contains(value, "docker/dockerfile")) {
        throw Error::bad_input("graft does not support the syntax {}", value)
            .with_hint("it reads only docker/dockerfile");
    }
    return name == "escape" || name == "syntax" || name == "check";
}

/// Removes the mark that the line goes on, and says whether there was one.
bool consume_continuation(std::string_view& line, char escape) {
    std::string_view rest = line.substr(0, line.find_last_not_of(" \t") + 1);
    if (!consume_suffix(rest, {&escape, 1}) || rest.ends_with(escape)) {
        return false;
    }
    line = rest;
    return true;
}

void add(Instruction instruction, Dockerfile& dockerfile) {
    std::vector<Dockerfile::Stage>& stages = dockerfile.stages;
    const auto error = [&](std::string_view problem) {
        return Error::bad_input("{}: {}", instruction.where, problem);
    };
    if (instruction.keyword == Keyword::From) {
        const std::string name =
            instruction.words.size() > 1 ? to_lower(instruction.words.back()) : "";
        if (!name.empty() && (!is_letter(name.front()) || !is_word(name, "-_."))) {
            throw error(fmt::format("'{}' cannot be a stage's name", name));
        }
        if (!name.empty() && contains(stages, name, &Dockerfile::Stage::name)) {
            throw error(fmt::format("two stages are named '{}'", name));
        }
        stages.push_back({.from = std::move(instruction), .name = name});
    } else if (!stages.empty()) {
        stages.back().instructions.push_back(std::move(instruction));
    } else if (instruction.keyword == Keyword::Arg) {
        dockerfile.arguments.push_back(std::move(instruction));
    } else {
        throw error("only ARG may come before the first FROM");
    }
}

using Lines = std::span<const std::string_view>;

bool is_blank_or_comment(std::string_view line) {
    return trim(line).empty() || trim(line).starts_with('#');
}

std::string_view consume_line(Lines& lines) {
    return std::exchange(lines, lines.subspan(1)).front();
}

/// Removes an instruction with its continuations and here-documents, even one that is wrong.
Instruction consume_instruction(Lines& lines, char escape, const std::string& where) {
    std::string joined;
    for (bool goes_on = true; goes_on && !lines.empty();) {
        if (std::string_view line = consume_line(lines); !is_blank_or_comment(line)) {
            goes_on = consume_continuation(line, escape);
            joined += line;
        }
    }
    std::vector<HereDocument> documents = Instruction::documents_after(joined);
    for (HereDocument& document : documents) {
        while (!lines.empty() && !document.is_ended_by(lines.front())) {
            document.body.append(consume_line(lines)) += '\n';
        }
        if (lines.empty()) {
            throw Error::bad_input("{}: no line ends the here-document {}", where, document.name)
                .with_hint("its name must stand alone on a line, with no spaces around it");
        }
        consume_line(lines);
    }
    return Instruction::parse(joined, std::move(documents), escape, where);
}

void throw_if_any(const std::vector<Error>& problems) {
    constexpr std::size_t kMostShown = 50;
    if (problems.size() == 1) {
        throw Error(problems.front());
    }
    if (!problems.empty()) {
        const std::span shown(problems.begin(), std::min(problems.size(), kMostShown));
        throw Error::bad_input("{} lines are refused: {}", problems.size(),
                               join(transformed(shown, describe_with_hint), "; "));
    }
}

}  // namespace

Dockerfile Dockerfile::parse(std::string_view text, const std::string& file) {
    constexpr std::size_t kMaxInstructions = 2000;
    require_size_within(text.size(), kMiB, file);
    const std::vector<std::string_view> all = split_lines(text);
    Dockerfile dockerfile;
    std::vector<Error> problems;
    std::size_t instructions = 0;
    bool is_preamble = true;
    for (Lines lines = all; !lines.empty();) {
        const std::string where = fmt::format("{}:{}", file, all.size() - lines.size() + 1);
        is_preamble = is_preamble &&
                      in_context(where, [&] { return take_directive(lines.front(), dockerfile); });
        if (is_blank_or_comment(lines.front())) {
            consume_line(lines);
            continue;
        }
        in_context(file,
                   [&] { require_count_within(++instructions, kMaxInstructions, "instructions"); });
        try {
            Instruction instruction = consume_instruction(lines, dockerfile.escape, where);
            if (problems.empty() || !dockerfile.stages.empty() ||
                instruction.keyword == Keyword::From) {
                add(std::move(instruction), dockerfile);
            }
        } catch (const Error& error) {
            problems.push_back(error);
        }
    }
    throw_if_any(problems);
    if (dockerfile.stages.empty()) {
        throw Error::bad_input("{} has no FROM, so it is not a Dockerfile", file);
    }
    return dockerfile;
}

Instruction parse_trigger(std::string_view text, const std::string& where) {
    const std::vector<std::string_view> all = split_lines(text);
    Lines lines = all;
    Instruction trigger = consume_instruction(lines, '\\', where);
    if (is_one_of(trigger.name, {"ONBUILD", "FROM", "MAINTAINER"})) {
        throw Error::bad_input("{}: {} cannot follow ONBUILD", where, trigger.name);
    }
    return trigger;
}

}  // namespace graft
