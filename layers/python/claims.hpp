#pragma once

#include <map>
#include <unordered_map>

#include "layers/python/installed.hpp"

namespace graft {

/// Which projects of an environment list which files as their own. It holds paths as their hashes,
/// since a base has hundreds of thousands.
class Claims {
public:
    Claims(const MergedView& files, const Scheme& scheme);

    void add(const std::string& project, const ImagePath& file);
    void forget(const std::string& project) { ids_.erase(project); }

    /// The projects that list the file, or a file directly in the directory.
    [[nodiscard]] Strings on(const ImagePath& path) const;

private:
    /// The project names, by id. A project that comes back after `forget` gets a new id.
    Strings names_;
    std::map<std::string, std::size_t> ids_;
    std::unordered_multimap<std::size_t, std::size_t> by_hash_;
    /// The hash and the id of the last claim on a directory, which the next file likely repeats.
    std::pair<std::size_t, std::size_t> last_directory_;
};

}  // namespace graft
