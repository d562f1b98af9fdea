#pragma once

#include <string>
#include <vector>

#include "layers/files/merged_view.hpp"

// `USER[:GROUP]`, by name or number, looked up in the image's /etc/passwd and /etc/group.
// Empty text means root.
namespace graft {

/// The text of the two files.
struct AccountFiles {
    std::string passwd;
    std::string group;

    static AccountFiles in(const MergedView& files);
};

/// As `COPY --chown` reads it, except that a known user's own group is the default.
Owner resolve_owner(const MergedView& files, std::string_view text);

struct Account {
    Owner owner;
    std::vector<std::uint32_t> groups;
    std::string home;
};

/// As `docker run --user` reads it.
Account resolve_account(const AccountFiles& files, std::string_view text);
std::uint32_t resolve_group(const AccountFiles& files, std::string_view text);

}  // namespace graft
