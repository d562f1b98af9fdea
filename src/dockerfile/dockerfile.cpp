#include "dockerfile/dockerfile.hpp"

#include <fmt/core.h>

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

}  // namespace

Dockerfile Dockerfile::parse(std::string_view text, const std::string& file) {
    constexpr std::size_t kMaxInstructions = 2000;
    require_size_within(text.size(), kMiB, file);
    std::size_t instructions = 0;
    Dockerfile dockerfile;
    bool is_preamble = true;
    std::string joined;
    std::string start;
    const auto finish = [&] {
        if (!trim(joined).empty()) {
            in_context(file, [&] {
                require_count_within(++instructions, kMaxInstructions, "instructions");
            });
            add(Instruction::parse(joined, dockerfile.escape, start), dockerfile);
        }
        joined.clear();
    };
    for (std::size_t number = 0; std::string_view line : split_lines(text)) {
        const std::string where = fmt::format("{}:{}", file, ++number);
        is_preamble =
            is_preamble && in_context(where, [&] { return take_directive(line, dockerfile); });
        if (trim(line).empty() || trim(line).starts_with('#')) {
            continue;
        }
        start = joined.empty() ? where : start;
        const bool goes_on = consume_continuation(line, dockerfile.escape);
        joined += line;
        if (!goes_on) {
            finish();
        }
    }
    finish();
    if (dockerfile.stages.empty()) {
        throw Error::bad_input("{} has no FROM, so it is not a Dockerfile", file);
    }
    return dockerfile;
}

}  // namespace graft
