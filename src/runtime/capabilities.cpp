#include "runtime/capabilities.hpp"

#include <fmt/core.h>
#include <sys/capability.h>

#include "support/error.hpp"
#include "support/handle.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// Lists the names without "CAP_", in the order of their numbers.
Strings known_capabilities() {
    Strings names;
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
    const Strings known = known_capabilities();
    if (upper != "ALL" && !contains(known, name)) {
        throw Error::bad_input("unknown capability '{}'", text)
            .with_hint(suggest(name, {known.begin(), known.end()}));
    }
    return upper == "ALL" ? upper : "CAP_" + name;
}

Strings available_capabilities() {
    Strings available;
    for (cap_value_t number = 0; const std::string& name : known_capabilities()) {
        if (cap_get_bound(number++) == 1) {
            available.push_back(fmt::format("CAP_{}", name));
        }
    }
    return available;
}

}  // namespace graft
