#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace graft {

namespace templates {
struct Node;
}

/// A template in Go's syntax, as Docker's `--format` takes it, over JSON.
class Template {
public:
    /// Throws if the text is malformed.
    explicit Template(std::string_view text);

    /// Gives the value of `.Label "NAME"`.
    using LabelLookup = std::function<std::string(const std::string&)>;

    /// A field that the data lacks is an error, unless it is a label.
    [[nodiscard]] std::string render(const nlohmann::json& data,
                                     const LabelLookup& label = {}) const;

private:
    std::shared_ptr<const std::vector<templates::Node>> nodes_;
};

}  // namespace graft
