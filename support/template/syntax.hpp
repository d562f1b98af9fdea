#pragma once

#include "support/json.hpp"

// The syntax tree of a template.
namespace graft::templates {

struct Pipeline;

struct Term {
    enum class Kind : std::uint8_t { Literal, Variable, Function, Nested };

    Kind kind = Kind::Literal;
    Json literal;
    /// A function's name, or a variable's: ".", "$" or one such as "$name".
    std::string name;
    /// The one pipeline in parentheses.
    std::vector<Pipeline> nested;
    /// The fields that follow, as in `.Config.Labels`.
    Strings fields;
};

/// A function with its arguments, or one value.
using Call = std::vector<Term>;

struct Pipeline {
    /// The variables before `:=` or `=`.
    Strings variables;
    /// Whether they exist already, as with `=`.
    bool assigns = false;
    /// Each call's result is the last argument of the next.
    std::vector<Call> calls;
};

struct Node {
    enum class Kind : std::uint8_t { Text, Print, If, With, Range, Break, Continue };

    Kind kind = Kind::Text;
    std::string text;
    Pipeline pipeline;
    std::vector<Node> body;
    std::vector<Node> otherwise;
};

std::vector<Node> parse_template(std::string_view text);

}  // namespace graft::templates
