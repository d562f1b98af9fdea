#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace graft {

/// The file that a node was taken from, when documents are merged.
struct YamlOrigin {
    std::string file;
    /// The way from the merged document's directory to the file's. It is empty if they are one.
    std::string directory;
};

/// A YAML node with no typing applied: every scalar is its text, and repeated keys are kept.
struct YamlNode {
    enum class Kind : std::uint8_t { Null, Scalar, List, Map };

    Kind kind = Kind::Null;
    int line = 1;
    /// A scalar's text, or the spelling of a null.
    std::string text;
    /// A list's items, or a map's keys and values in turn.
    std::vector<YamlNode> children;
    /// This is null for a node of the document's own file.
    std::shared_ptr<const YamlOrigin> origin;
};

/// Parses a single document in UTF-8. `file` is for messages.
YamlNode parse_yaml(std::string_view source, const std::string& file);

}  // namespace graft
