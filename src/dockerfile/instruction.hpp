#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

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

/// One instruction, with its quotes and variables still in its words.
struct Instruction {
    Keyword keyword = Keyword::From;
    /// In capitals.
    std::string name;
    /// "Dockerfile:12"
    std::string where;
    std::multimap<std::string, std::string> flags;
    /// For ENV and LABEL, names and values in turn. Shell text is one word.
    std::vector<std::string> words;
    /// They were a JSON list.
    bool is_list = false;

    /// `line` has its continuations joined. Throws for whatever graft lacks.
    static Instruction parse(std::string_view line, char escape, std::string where);

    /// Empty if it is absent.
    [[nodiscard]] std::string flag(const std::string& key) const;
};

/// Throws if a source of ADD or COPY is a URL or a git repository.
void require_local_source(std::string_view source);

}  // namespace graft
