#pragma once

#include <set>

#include "dockerfile/instruction.hpp"
#include "dockerfile/words.hpp"
#include "recipe/recipe.hpp"
#include "registry/descriptor.hpp"

namespace graft {

/// A build's arguments, and the ARGs before the first FROM.
class BuildArguments {
public:
    BuildArguments(Parameters given, const Platform& platform, const std::string& target,
                   char escape);

    /// If `variables` has a name twice, the later value wins.
    [[nodiscard]] std::string expand(const std::string& word, const EnvList& variables) const;
    [[nodiscard]] Strings expand_to_fields(const std::string& text,
                                           const EnvList& variables) const {
        return graft::expand_to_fields(text, escape_, look_up_in(variables));
    }
    [[nodiscard]] std::string expand_document(const std::string& text,
                                              const EnvList& variables) const {
        return graft::expand_document(text, look_up_in(variables));
    }
    [[nodiscard]] std::string expand_global(const std::string& word) const {
        return expand(word, globals_);
    }

    /// The variables that an ARG sets.
    EnvList declare(const Instruction& arg, const EnvList& variables);
    void declare_global(const Instruction& arg) {
        globals_ = overlay_env(globals_, declare(arg, globals_));
    }

    /// The proxy arguments, which RUN gets even without an ARG.
    [[nodiscard]] EnvList proxies() const;
    /// The names of the given arguments that no ARG has declared.
    [[nodiscard]] Strings unused() const;

private:
    [[nodiscard]] VariableLookUp look_up_in(const EnvList& variables) const;

    Parameters given_;
    EnvList globals_;
    std::set<std::string> declared_;
    char escape_;
    /// Values made of values grow exponentially, so all look-ups draw on one budget.
    mutable std::size_t looked_up_ = 0;
};

}  // namespace graft
