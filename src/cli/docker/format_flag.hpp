#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/command_line.hpp"
#include "support/template/template.hpp"

namespace graft {

/// Docker's `--format`: a template, "json", or for a list "table" and a template.
class FormatFlag : NonMovable {
public:
    /// `spelling` is "--format TEMPLATE", with or without "-f,".
    FormatFlag(CommandLine& line, std::string_view spelling);

    [[nodiscard]] bool is_set() const { return !text_.empty(); }

    [[nodiscard]] bool is_json() const { return text_ == "json"; }

    /// Gives the document's line. The flag must be set.
    [[nodiscard]] std::string describe(const nlohmann::json& document) const;

    /// Gives a line for each row, by `usual` without the flag. A row's `Labels` are an object.
    [[nodiscard]] std::string list(const nlohmann::json& rows, const std::string& usual,
                                   const nlohmann::json& headers) const;

private:
    [[nodiscard]] std::string_view as_template() const;

    std::string text_;
};

}  // namespace graft
