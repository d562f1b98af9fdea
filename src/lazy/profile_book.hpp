#pragma once

#include <mutex>

#include "lazy/access_profile.hpp"
#include "store/workspace.hpp"

namespace graft {

struct CheckProfile {
    AccessProfile reads;
    /// Whether the check last ran for so long that repeating it costs more than a whole pull.
    bool is_long = false;
    /// Whether its tests reported times, which its recipe does not show.
    bool is_timed = false;

    bool operator==(const CheckProfile&) const = default;
};

/// The access profiles of a repository's checks, by their names. They belong to the repository and
/// not to one image, so each night starts from the last one's. Nothing here fails a job,
/// and any thread may call it.
class ProfileBook {
public:
    /// Reads the store's book for the image, and any newer one that is shared beside its indexes.
    ProfileBook(const Image& image, Workspace& workspace);

    [[nodiscard]] std::optional<CheckProfile> find(const std::string& check) const;
    /// What all checks read is the best guess for a container that has no profile of its own.
    [[nodiscard]] AccessProfile all() const;
    void record(const std::string& check, const CheckProfile& profile);

    struct Contents {
        std::map<std::string, CheckProfile> checks;
        /// The checks that have been recorded here since the book was last shared.
        std::set<std::string> unshared;
        /// The manifest that was last read or written.
        std::optional<Digest> shared;
    };

private:
    fs::path file_;
    mutable std::mutex mutex_;
    Contents contents_;
};

/// Shares what this store has recorded, in the first repository that has the image's indexes.
void share_profiles(const Image& image, Workspace& workspace);

}  // namespace graft
