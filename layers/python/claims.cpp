#include "layers/python/claims.hpp"

namespace graft {
namespace {

std::size_t hash_of(const ImagePath& path) {
    return std::hash<std::string>()(path.str());
}

}  // namespace

Claims::Claims(const MergedView& files, const Scheme& scheme) {
    for (const InstalledProject& project : installed_projects(files, scheme.site_directories())) {
        project.for_each_listed_file(files,
                                     [&](const ImagePath& file) { add(project.name, file); });
    }
}

void Claims::add(const std::string& project, const ImagePath& file) {
    const auto [known, is_new] = ids_.try_emplace(project, names_.size());
    if (is_new) {
        names_.push_back(project);
    }
    by_hash_.emplace(hash_of(file), known->second);
    const std::pair directory(hash_of(file.parent()), known->second);
    if (std::exchange(last_directory_, directory) != directory) {
        by_hash_.insert(directory);
    }
}

Strings Claims::on(const ImagePath& path) const {
    Strings projects;
    for (auto [claim, end] = by_hash_.equal_range(hash_of(path)); claim != end; ++claim) {
        const auto current = ids_.find(names_[claim->second]);
        if (current != ids_.end() && current->second == claim->second) {
            projects.push_back(current->first);
        }
    }
    return projects;
}

}  // namespace graft
