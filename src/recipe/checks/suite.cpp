#include "recipe/checks/suite.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {

std::string MetricScale::breach(double value) const {
    if (min && value < *min) {
        return fmt::format("{}, below the minimum of {}", value, *min);
    }
    return max && value > *max ? fmt::format("{}, above the maximum of {}", value, *max) : "";
}

Strings parse_amd_gpus(const std::string& text) {
    static const Pattern form("^gfx[0-9][0-9a-f]{2,3}(?::(?:sramecc|xnack)[+-]){0,2}$");
    const Strings names = split_fields(replace_all(replace_all(text, ";", " "), ",", " "));
    for (const std::string& name : names.empty() ? Strings{text} : names) {
        if (!form.last_match(name)) {
            throw Error::bad_input("'{}' is not the architecture of an AMD GPU", name)
                .with_hint("write one such as gfx942 or gfx90a:xnack+");
        }
    }
    return names;
}

std::string checked_path_glob(const std::string& text) {
    if (!text.starts_with('/') && !text.starts_with("**/")) {
        throw Error::bad_input("'{}' matches no path of an image", text)
            .with_hint("start it with / or **/");
    }
    return text;
}

std::string Check::cell_label(const std::string& name, const std::string& cell) {
    return cell.empty() ? name : fmt::format("{}/{}", name, cell);
}

ContainerSettings Check::within(ContainerSettings container) const {
    append(container.env, env);
    append(container.secrets, secrets);
    append(container.mounts, mounts);
    return container;
}

Day Day::parse(const std::string& text) {
    return {.start = parse_rfc3339(parse_day(text) + "T00:00:00Z").value_or(0)};
}

bool KnownBad::has_expired() const {
    return std::chrono::seconds(now() - until.start) >= std::chrono::days(1);
}

bool KnownBad::is_about(const Check& cell, const std::string& architecture) const {
    return check == cell.name && filter_matches(where, cell.fields) &&
           (architectures.empty() || contains(architectures, architecture));
}

std::string KnownBad::describe() const {
    return fmt::format("{} ({}{}until {})", reason, link, link.empty() ? "" : ", ", until.str());
}

Suite Suite::for_runners() const {
    Suite rest = *this;
    std::erase_if(rest.checks, std::mem_fn(&Check::is_gating_audit));
    return architectures.empty() || std::ranges::any_of(rest.checks, &Check::gate) ? rest : *this;
}

bool Suite::runs_commands() const {
    return std::ranges::any_of(checks, [](const Check& each) { return !each.audit; });
}

std::vector<KnownBad> Suite::known_bad_for(const Check& cell,
                                           const std::string& architecture) const {
    return filtered(known_bad, [&](const KnownBad& entry) {
        return !entry.has_expired() && entry.is_about(cell, architecture);
    });
}

std::optional<KnownBad> Suite::excuse_for(const Check& cell,
                                          const std::string& architecture) const {
    const std::vector<KnownBad> entries = known_bad_for(cell, architecture);
    return find_by(entries, "", &KnownBad::test_case);
}

Strings Suite::architectures_for(const Check& cell) const {
    // If no gate asks for a GPU, `require-gpus` can only mean that all run on those runners.
    const bool needs_each = cell.gpu || std::ranges::none_of(checks, [](const Check& each) {
                                return each.gpu && each.gate;
                            });
    return needs_each && !architectures.empty() ? architectures : Strings{""};
}

Strings Suite::unexcused_architectures_for(const Check& cell) const {
    Strings needed = architectures_for(cell);
    std::erase_if(needed,
                  [&](const std::string& each) { return excuse_for(cell, each).has_value(); });
    return needed;
}

}  // namespace graft
