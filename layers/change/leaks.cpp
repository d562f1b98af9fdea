#include "layers/change/leaks.hpp"

#include <fmt/format.h>

#include "support/error.hpp"

namespace graft {

void require_no_secret_in(const LayerMembers& members, const LeakSearch& secrets,
                          const std::string& hint) {
    if (secrets.empty()) {
        return;
    }
    members([&](std::string_view name, const Entry& entry, const Content* content) {
        std::string header = fmt::format("/{}|{}", name, entry.link_target);
        for (const auto& [key, value] : entry.xattrs) {
            header += fmt::format("|{}|{}", key, value);
        }
        StringSource text(std::move(header));
        auto found = secrets.find_in(text);
        if (!found && content != nullptr) {
            found = secrets.find_in(*content->open());
        }
        if (found) {
            throw Error(ErrorKind::Failed,
                        fmt::format("the layer would hold the secret {} in /{}", *found,
                                    secrets.masks().mask(name)),
                        hint);
        }
    });
}

}  // namespace graft
