#pragma once

#include "dockerfile/instruction.hpp"

namespace graft {

/// A Dockerfile as it was written.
struct Dockerfile {
    struct Stage {
        Instruction from;
        /// The name is in lower case, or empty if the stage has none.
        std::string name;
        std::vector<Instruction> instructions;
    };

    char escape = '\\';
    /// The ARGs before the first FROM.
    std::vector<Instruction> arguments;
    /// A parsed Dockerfile has at least one stage.
    std::vector<Stage> stages;

    /// `file` is for messages. One error names all that is wrong or unsupported, even in unused
    /// stages.
    static Dockerfile parse(std::string_view text, const std::string& file);
};

/// Parses the instruction that an image keeps for an ONBUILD.
Instruction parse_trigger(std::string_view text, const std::string& where);

}  // namespace graft
