#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/types.hpp"

namespace graft {

/// The e-mail style headers of METADATA, PKG-INFO, WHEEL and dpkg's status. Names ignore case.
class Metadata {
public:
    static Metadata parse(std::string_view text);

    /// Returns the first value, or "" if there is none.
    [[nodiscard]] std::string get(std::string_view name) const;
    [[nodiscard]] Strings all(std::string_view name) const;

private:
    std::vector<std::pair<std::string, std::string>> fields_;
};

}  // namespace graft
