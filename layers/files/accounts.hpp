#pragma once

#include <string>
#include <vector>

#include "layers/files/merged_view.hpp"

// Looks up `USER[:GROUP]` by name or number in an image's files. Empty text means root.
namespace graft {

/// The text of an image's /etc/passwd and /etc/group.
struct AccountFiles {
    std::string passwd;
    std::string group;

    static AccountFiles in(const MergedView& files);
};

/// Reads `text` as `COPY --chown` does, except that a known user's own group is the default.
Owner resolve_owner(const MergedView& files, std::string_view text);

struct Account {
    Owner owner;
    std::vector<std::uint32_t> groups;
    std::string home;
};

/// Reads `text` as `docker run --user` does.
Account resolve_account(const AccountFiles& files, std::string_view text);
std::uint32_t resolve_group(const AccountFiles& files, std::string_view text);

}  // namespace graft
