#pragma once

#include "cli/docker/filters.hpp"
#include "containers/container.hpp"

namespace graft {

/// The flags of `ps` that choose containers.
class ContainerChoice : NonMovable {
public:
    explicit ContainerChoice(CommandLine& line);

    /// Lists the newest first.
    [[nodiscard]] std::vector<Container> list() const;

private:
    bool takes_all_ = false;
    bool takes_latest_ = false;
    std::optional<std::size_t> most_;
    Filters filters_;
};

}  // namespace graft
