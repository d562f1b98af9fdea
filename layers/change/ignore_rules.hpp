#pragma once

#include "layers/files/image_path.hpp"

namespace graft {

/// The rules of a .dockerignore, or of `COPY --exclude`.
class IgnoreRules {
public:
    IgnoreRules() = default;
    explicit IgnoreRules(std::string_view text);

    /// The last rule that matches the path or one of its parents decides.
    [[nodiscard]] bool ignores(const ImagePath& path) const;
    /// False only if no exception can match anything in the directory.
    [[nodiscard]] bool may_spare_below(const ImagePath& directory) const;

private:
    struct Rule {
        std::string glob;
        bool is_exception = false;
    };

    std::vector<Rule> rules_;
};

}  // namespace graft
