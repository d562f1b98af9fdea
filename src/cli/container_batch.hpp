#pragma once

#include "cli/commands.hpp"
#include "containers/container.hpp"

namespace graft {

/// The containers that one command names. As in Docker, a failure with one does not stop the
/// others, and the first failure is thrown at the end.
class ContainerBatch {
public:
    ContainerBatch(const Strings& names, bool ignores_absent, Console& console);

    /// A container for which `act` throws leaves the batch.
    void for_each(const std::function<void(const Container&)>& act);
    /// Prints the names of the containers that are left.
    [[nodiscard]] ExitStatus finish() const;

private:
    void note(const Error& error);

    Console* console_;
    std::vector<std::pair<std::string, Container>> remaining_;
    std::optional<Error> failure_;
};

}  // namespace graft
