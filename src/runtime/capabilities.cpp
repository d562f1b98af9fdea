#include "runtime/capabilities.hpp"

#include <fmt/core.h>
#include <sys/capability.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/handle.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Lists the names without "CAP_", in the order of their numbers.
std::vector<std::string> known_capabilities() {
    std::vector<std::string> names;
    for (cap_value_t number = 0;; ++number) {
        const Handle<char, cap_free> spelled(cap_to_name(number));
        std::string_view name = spelled ? spelled.get() : "";
        if (!consume_prefix(name, "cap_")) {  // past the last one, libcap gives the number
            return names;
        }
        names.push_back(to_upper(name));
    }
}

}  // namespace

std::string parse_capability(std::string_view text) {
    const std::string upper = to_upper(text);
    const std::string name = upper.substr(upper.starts_with("CAP_") ? 4 : 0);
    const std::vector<std::string> known = known_capabilities();
    if (upper != "ALL" && std::ranges::count(known, name) == 0) {
        throw Error(ErrorKind::BadInput, fmt::format("unknown capability '{}'", text),
                    suggest(name, {known.begin(), known.end()}));
    }
    return upper == "ALL" ? upper : "CAP_" + name;
}

std::vector<std::string> available_capabilities() {
    std::vector<std::string> available;
    for (cap_value_t number = 0; const std::string& name : known_capabilities()) {
        if (cap_get_bound(number++) == 1) {
            available.push_back(fmt::format("CAP_{}", name));
        }
    }
    return available;
}

}  // namespace graft
