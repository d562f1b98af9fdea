#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace graft {

/// A YAML node with no typing applied: every scalar is its text, and repeated keys are kept.
struct YamlNode {
    enum class Kind : std::uint8_t { Null, Scalar, List, Map };

    Kind kind = Kind::Null;
    int line = 1;
    /// A scalar's text, or the spelling of a null.
    std::string text;
    /// A list's items, or a map's keys and values in turn.
    std::vector<YamlNode> children;
};

/// Parses a single document in UTF-8. `file` is for messages.
YamlNode parse_yaml(std::string_view source, const std::string& file);

}  // namespace graft
