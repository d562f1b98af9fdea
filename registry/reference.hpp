#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/digest.hpp"
#include "support/time.hpp"

namespace graft {

inline constexpr std::string_view kDockerHub = "docker.io";

/// Lower-cases a registry's host and gives Docker Hub's aliases one name.
std::string canonical_registry(std::string_view host);
/// Throws unless `host` is a host name with an optional port.
void require_valid_registry(std::string_view host);
void require_valid_tag(std::string_view tag);

/// The last YYYYMMDD or YYYYMMDDHHMM[SS] that stands by itself in a tag, as a time in UTC.
std::optional<UnixTime> date_in_tag(std::string_view tag);

/// A repository's name, completed by Docker's rules: "ubuntu" is docker.io/library/ubuntu.
struct RepositoryName {
    std::string registry;
    std::string path;

    static RepositoryName parse(std::string_view text);
    [[nodiscard]] std::string str() const { return registry + "/" + path; }
    /// Returns the name without what Docker's rules would add.
    [[nodiscard]] std::string familiar() const;

    bool operator==(const RepositoryName&) const = default;
};

/// Picks one image in a repository. A digest, if there is one, decides.
struct Selector {
    std::string tag;
    std::optional<Digest> digest;

    [[nodiscard]] bool empty() const { return tag.empty() && !digest; }
    [[nodiscard]] std::string tag_or_latest() const { return tag.empty() ? "latest" : tag; }
    /// Returns ":tag@digest", or as much of that as is set.
    [[nodiscard]] std::string suffix() const;
};

/// `[host[:port]/]path[:tag][@digest]`
struct Reference {
    RepositoryName repository;
    Selector selector;

    static Reference parse(std::string_view text);
};

}  // namespace graft
