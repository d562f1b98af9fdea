#pragma once

#include <functional>

#include "recipe/run_mounts.hpp"

namespace graft {

using Expand = std::function<std::string(const std::string&)>;
/// Gives the stage or the context that a `from` names.
using OriginFinder = std::function<FileOrigin(const std::string&)>;

/// What the words of an instruction mean at its place in a stage.
struct InstructionScope {
    ImagePath workdir;
    Expand expand;
    Expand expand_document;
    OriginFinder find_origin;
};

}  // namespace graft
