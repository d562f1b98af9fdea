#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "support/types.hpp"

namespace graft {

enum class Keyword : std::uint8_t {
    Add,
    Arg,
    Cmd,
    Copy,
    Entrypoint,
    Env,
    Expose,
    From,
    Label,
    Run,
    Shell,
    StopSignal,
    User,
    Volume,
    Workdir
};

/// An instruction whose words still have their quotes and variables.
struct Instruction {
    Keyword keyword = Keyword::From;
    /// The keyword, in capitals.
    std::string name;
    /// The instruction's file and line, such as "Dockerfile:12".
    std::string where;
    std::multimap<std::string, std::string> flags;
    /// ENV and LABEL have names and values in turn. Shell text is one word.
    Strings words;
    /// Whether the words were written as a JSON list.
    bool is_list = false;

    /// `line` has its continuations joined. Throws for a feature that graft does not support.
    static Instruction parse(std::string_view line, char escape, std::string where);

    /// Gives "" for an absent flag.
    [[nodiscard]] std::string flag(const std::string& key) const;
};

/// Throws if a source of ADD or COPY is a URL or a git repository.
void require_local_source(std::string_view source);

}  // namespace graft
