#pragma once

#include "dockerfile/instruction.hpp"

namespace graft {

/// A Dockerfile as it was written.
struct Dockerfile {
    struct Stage {
        Instruction from;
        /// In lower case; empty if it has none.
        std::string name;
        std::vector<Instruction> instructions;
    };

    char escape = '\\';
    /// The ARGs before the first FROM.
    std::vector<Instruction> arguments;
    /// At least one.
    std::vector<Stage> stages;

    /// `file` is for messages. Whatever graft lacks is refused, in any stage.
    static Dockerfile parse(std::string_view text, const std::string& file);
};

}  // namespace graft
