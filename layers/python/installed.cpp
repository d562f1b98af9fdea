#include "layers/python/installed.hpp"

#include "layers/python/record.hpp"
#include "layers/python/requirement.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The project that a name in a site directory stands for; empty if it is not a marker.
std::string project_of(std::string_view name) {
    if (consume_suffix(name, ".egg-link")) {
        return normalize_project_name(name);
    }
    if (!consume_suffix(name, ".dist-info") && !consume_suffix(name, ".egg-info") &&
        !consume_suffix(name, ".egg")) {
        return {};
    }
    // Old tools left dashes in the name, so the version is the first part to start with a digit.
    std::size_t dash = name.find('-');
    while (dash < name.size() - 1 && !is_digit(name[dash + 1])) {
        dash = name.find('-', dash + 1);
    }
    return normalize_project_name(name.substr(0, dash));
}

}  // namespace

std::string InstalledProject::linked_directory(const MergedView& files) const {
    return std::string(trim(cut(files.read(marker).value_or(""), "\n").before));
}

ImagePath InstalledProject::metadata_directory(const MergedView& files) const {
    if (marker.name().ends_with(".egg-link")) {
        const ImagePath source = marker.parent().navigate(linked_directory(files));
        for (const std::string& entry : files.list(source)) {
            if (entry.ends_with(".egg-info") && project_of(entry) == name) {
                return source / entry;
            }
        }
    }
    return marker.name().ends_with(".egg") ? marker / "EGG-INFO" : marker;
}

ImagePath InstalledProject::metadata_file(const MergedView& files) const {
    const ImagePath directory = metadata_directory(files);
    const bool is_single_file =
        directory.name().ends_with(".egg-info") && !files.is_directory(directory);
    const char* file = directory.name().ends_with(".dist-info") ? "METADATA" : "PKG-INFO";
    return is_single_file ? directory : directory / file;
}

Metadata InstalledProject::metadata(const MergedView& files) const {
    return Metadata::parse(files.read(metadata_file(files)).value_or(""));
}

bool InstalledProject::for_each_listed_file(
    const MergedView& files, const std::function<void(const ImagePath&)>& visit) const {
    if (const auto record = files.read(marker / "RECORD")) {
        const ImagePath site = marker.parent();
        for_each_record_row(*record, [&](const RecordRow& row) { visit(site.navigate(row.path)); });
        return true;
    }
    const auto list = files.read(marker / "installed-files.txt");
    for (const std::string_view line :
         list ? split_lines(*list) : std::vector<std::string_view>()) {
        visit(marker.navigate(trim(line)));
    }
    return list.has_value();
}

std::vector<InstalledProject> installed_projects(const MergedView& files,
                                                 const std::vector<ImagePath>& sites) {
    std::vector<InstalledProject> projects;
    for (const ImagePath& site : sites) {
        for (const std::string& entry : files.list(site)) {
            if (std::string name = project_of(entry); !name.empty()) {
                projects.push_back({.name = std::move(name), .marker = site / entry});
            }
        }
    }
    return projects;
}

std::vector<InstalledProject> all_installed_projects(const MergedView& files) {
    return installed_projects(files, files.find_directories({"site-packages", "dist-packages"}));
}

}  // namespace graft
