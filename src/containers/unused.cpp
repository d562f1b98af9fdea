#include "containers/unused.hpp"

#include "runtime/volume_store.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

bool has_changes_below(const ImagePath& directory, const Container& container) {
    const fs::path upper = container.changes().upper();
    const Strings names = list_directory(upper / directory.relative());
    const auto is_changed = [&](const std::string& name) {
        const ImagePath path = directory / name;
        const auto leads_to = [&](const ImagePath& point) {
            return point == path || point.is_below(path);
        };
        const fs::path file = upper / path.relative();
        const bool is_directory = fs::is_directory(fs::symlink_status(file));
        if (is_one_of(name, {"__pycache__", ".pytest_cache", ".bash_history", ".ash_history",
                             ".python_history"})) {
            return false;
        }
        if (is_directory && !fs::is_empty(file)) {
            return has_changes_below(path, container);
        }
        // The runtime makes the mount points that the image lacks.
        return std::ranges::none_of(container.record().mount_points, leads_to) ||
               !fs::is_empty(file);
    };
    return std::ranges::any_of(names, is_changed);
}

}  // namespace

Strings unused_volumes(const fs::path& home) {
    Strings names = VolumeStore(home).names();
    for (const Container& container : Container::list(home)) {
        for (const Volume& volume : container.record().volumes) {
            std::erase(names, volume.name);
        }
    }
    return names;
}

bool may_have_changes(const Container& container) {
    try {
        // The copies that `repro` mounts, and anonymous volumes, would go with it too.
        return path_exists(container.directory() / "mounts") ||
               contains(container.record().volumes, Volume::Kind::Anonymous, &Volume::kind) ||
               has_changes_below({}, container);
    } catch (const std::exception&) {
        return true;
    }
}

std::optional<Container> container_of_image(const Digest& image, const fs::path& home,
                                            bool must_run) {
    return find_by(Container::list(home), true, [&](const Container& each) {
        return contains(Store::catalog_of_container(each.directory()).entries(), image,
                        &CatalogEntry::digest) &&
               (!must_run || each.process());
    });
}

}  // namespace graft
