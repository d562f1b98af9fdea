#include "audit/packages.hpp"

#include "layers/python/installed.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Gives the source tree of an editable project, or else the root.
ImagePath editable_tree_of(const InstalledProject& project, const Inventory& image) {
    if (project.marker.name().ends_with(".egg-link")) {
        return image.resolve(project.marker.parent(), project.linked_directory(image.view()));
    }
    const auto file = image.open(project.marker / "direct_url.json");
    const std::string text = file ? file->first(kMiB) : "";
    return contains(text, "\"editable\": true")
               ? image.resolve({}, percent_decode(cut(cut(text, "\"file://").after, "\"").before))
               : ImagePath();
}

}  // namespace

std::map<ImagePath, std::string> packages_of(const std::set<ImagePath>& files,
                                             const Inventory& image) {
    const auto names = set_of(files, &ImagePath::name);
    std::map<ImagePath, std::string> packages;
    const auto claim = [&](const ImagePath& listed, std::string_view package) {
        if (const ImagePath real =
                names.contains(listed.name()) ? image.resolve({}, listed.str()) : ImagePath();
            files.contains(real)) {
            packages.try_emplace(real, package);
        }
    };
    const auto projects =
        files.empty() ? std::vector<InstalledProject>() : all_installed_projects(image.view());
    for (const InstalledProject& project : projects) {
        project.for_each_listed_file(image.view(),
                                     [&](const ImagePath& path) { claim(path, project.name); });
    }
    for (auto project = projects.begin();
         project != projects.end() && packages.size() < files.size(); ++project) {
        const ImagePath tree = editable_tree_of(*project, image);
        for (const ImagePath& file : files) {
            if (!tree.is_root() && file.is_below(tree)) {
                packages.try_emplace(file, project->name);
            }
        }
    }
    const ImagePath lists = ImagePath::parse("/var/lib/dpkg/info");
    for (const std::string& name : image.view().list(lists)) {
        std::string_view package = name;
        const auto list = consume_suffix(package, ".list") && packages.size() < files.size()
                              ? image.open(lists / name)
                              : std::nullopt;
        const std::string text = list ? list->first(kMaxReadableFile) : "";
        for (const std::string_view line : split_lines(text)) {
            claim(ImagePath().navigate(line), cut(package, ":").before);
        }
    }
    return packages;
}

}  // namespace graft
