#pragma once

#include <string>
#include <vector>

#include "layers/files/merged_view.hpp"

// `USER[:GROUP]`, by name or number, looked up in the image's /etc/passwd and /etc/group.
// Empty text means root.
namespace graft {

/// As `COPY --chown` reads it, except that a known user's own group is the default.
Owner resolve_owner(const MergedView& files, std::string_view text);

struct Account {
    Owner owner;
    std::vector<std::uint32_t> groups;
    std::string home;
};

/// As `docker run --user` reads it.
Account resolve_account(const MergedView& files, std::string_view text);

}  // namespace graft
