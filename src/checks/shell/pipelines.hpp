#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace graft {

struct TextRange {
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// Two or more commands that are joined by `|`.
struct Pipeline {
    TextRange whole;
    /// The commands that stand before a `|`. A compound one may hold other pipelines.
    std::vector<TextRange> writers;
    /// Whether its status may choose a branch, as in `if a | grep b` or `! a | grep b`. A failed
    /// writer would there read as "no match".
    bool is_tested = false;
};

/// Collects the pipelines of shell text from what a scanner meets in it.
class PipelineFinder {
public:
    enum class Scope : std::uint8_t {
        Plain,
        Condition,  ///< Between `if` or `elif` and `then`.
        Function,
        Argument,  ///< A substitution whose status the shell drops.
    };
    enum class Operator : std::uint8_t { None, And, Or };

    /// A list or a compound command starts.
    void open(Scope scope);
    /// Closes scopes until `depth` of them are left.
    void close_to(std::size_t depth);
    [[nodiscard]] std::size_t depth() const { return frames_.size(); }

    /// A keyword such as `then` starts another part of the compound command.
    void continue_as(Scope scope);
    void negate();

    void start_token(std::size_t at);
    void end_token(std::size_t at);
    /// Whether a command has started since the last operator.
    [[nodiscard]] bool is_in_command() const { return frames_.back().command_start.has_value(); }
    void pipe(std::size_t at);
    void end_pipeline(Operator next);

    std::vector<Pipeline> take() { return std::move(pipelines_); }

private:
    struct Frame {
        Scope scope = Scope::Plain;
        bool is_negated = false;
        std::optional<std::size_t> command_start;
        Pipeline current;
        /// The pipelines inside the current one whose status may yet be tested, by position.
        std::vector<std::size_t> inner;
        /// The positions of such pipelines that have ended in this scope.
        std::vector<std::size_t> ended;
    };

    std::vector<Frame> frames_;
    std::vector<Pipeline> pipelines_;
};

}  // namespace graft
