#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "dockerfile/here_document.hpp"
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
    Healthcheck,
    Label,
    Maintainer,
    OnBuild,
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
    /// ENV and LABEL have names and values in turn. Shell text is one word, and so is a trigger.
    Strings words;
    /// Whether the words were written as a JSON list.
    bool is_list = false;
    std::vector<HereDocument> documents;

    /// `line` has its continuations joined. Throws for a feature that graft does not support.
    static Instruction parse(std::string_view line, std::vector<HereDocument> documents,
                             char escape, std::string where);
    /// Lists the here-documents whose lines follow `line`, even if that is otherwise wrong.
    static std::vector<HereDocument> documents_after(std::string_view line);

    /// Gives "" for an absent flag.
    [[nodiscard]] std::string flag(const std::string& key) const;
    [[nodiscard]] Strings repeated_flag(const std::string& key) const;
};

}  // namespace graft
