#include "containers/unused.hpp"

#include "runtime/volume_store.hpp"
#include "support/vectors.hpp"

namespace graft {

Strings unused_volumes(const fs::path& home) {
    Strings names = VolumeStore(home).names();
    for (const Container& container : Container::list(home)) {
        for (const Volume& volume : container.record().volumes) {
            std::erase(names, volume.name);
        }
    }
    return names;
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
