#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "layers/files/metadata.hpp"
#include "layers/python/environment.hpp"

namespace graft {

/// A project as it is installed in an image.
struct InstalledProject {
    /// Normalised.
    std::string name;
    /// Its `.dist-info`, `.egg-info`, `.egg` or `.egg-link`, in a site directory.
    ImagePath marker;

    /// Where its metadata is: for an egg-link, in the source tree.
    [[nodiscard]] ImagePath metadata_directory(const MergedView& files) const;
    [[nodiscard]] Metadata metadata(const MergedView& files) const;
    /// The first line of an egg-link: the directory that it puts on sys.path.
    [[nodiscard]] std::string linked_directory(const MergedView& files) const;
    /// Visits the paths in its RECORD or installed-files.txt. Returns false if it has neither.
    bool for_each_listed_file(const MergedView& files,
                              const std::function<void(const ImagePath&)>& visit) const;
};

/// In the order of `sites`.
std::vector<InstalledProject> installed_projects(const MergedView& files,
                                                 const std::vector<ImagePath>& sites);

/// Those of every environment: whatever is in a `site-packages` or `dist-packages`.
std::vector<InstalledProject> all_installed_projects(const MergedView& files);

}  // namespace graft
