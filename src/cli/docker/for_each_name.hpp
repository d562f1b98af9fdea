#pragma once

#include "cli/commands.hpp"

namespace graft {

/// Acts on each name. As in Docker, an error is printed and does not stop the others, and then the
/// status is 1.
inline ExitStatus for_each_name(const Strings& names, Console& console,
                                const std::function<void(const std::string&)>& act) {
    ExitStatus status = ExitStatus::Done;
    for (const std::string& name : names) {
        try {
            act(name);
        } catch (const Error& error) {
            console.error(error.what(), error.hint());
            status = ExitStatus::Failed;
        }
    }
    return status;
}

}  // namespace graft
