#include "layers/change/ignore_rules.hpp"

#include <algorithm>
#include <ranges>

#include "support/limits.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"

namespace graft {

IgnoreRules::IgnoreRules(std::string_view text) {
    require_size_within(text.size(), kMiB, ".dockerignore");
    for (const std::string_view line : split_lines(text)) {
        std::string_view glob = trim(line);
        const bool is_exception = consume_prefix(glob, "!");
        if (!line.starts_with('#') && !glob.empty()) {
            rules_.push_back(
                {.glob = ImagePath().navigate(trim(glob)).str(), .is_exception = is_exception});
        }
    }
}

bool IgnoreRules::ignores(const ImagePath& path) const {
    for (const Rule& rule : std::views::reverse(rules_)) {
        for (ImagePath each = path; !each.is_root(); each = each.parent()) {
            if (glob_matches(rule.glob, each.str())) {
                return !rule.is_exception;
            }
        }
    }
    return false;
}

bool IgnoreRules::may_spare_below(const ImagePath& directory) const {
    const std::string start = directory.str() + "/";
    return std::ranges::any_of(rules_, [&](const Rule& rule) {
        const std::string plain = rule.glob.substr(0, rule.glob.find_first_of("*?[\\"));
        return rule.is_exception &&
               (plain.starts_with(start) || (plain != rule.glob && start.starts_with(plain)));
    });
}

}  // namespace graft
