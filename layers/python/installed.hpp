#pragma once

#include <string>
#include <vector>

#include "layers/files/metadata.hpp"
#include "layers/python/environment.hpp"

namespace graft {

struct InstalledProject {
    /// The name is normalised, as by `normalize_project_name`.
    std::string name;
    /// The project's `.dist-info`, `.egg-info`, `.egg` or `.egg-link`, in a site directory.
    ImagePath marker;

    /// An egg-link's metadata is in the source tree, and any other's is at the marker.
    [[nodiscard]] ImagePath metadata_directory(const MergedView& files) const;
    [[nodiscard]] ImagePath metadata_file(const MergedView& files) const;
    [[nodiscard]] Metadata metadata(const MergedView& files) const;
    /// The first line of an egg-link: the directory that it puts on sys.path.
    [[nodiscard]] std::string linked_directory(const MergedView& files) const;
    /// Visits the paths in its RECORD or installed-files.txt. Returns false if it has neither.
    bool for_each_listed_file(const MergedView& files,
                              const std::function<void(const ImagePath&)>& visit) const;
};

/// Lists the projects in the order of `sites`.
std::vector<InstalledProject> installed_projects(const MergedView& files,
                                                 const std::vector<ImagePath>& sites);

/// Lists the projects in every `site-packages` and `dist-packages` of the image.
std::vector<InstalledProject> all_installed_projects(const MergedView& files);

}  // namespace graft
