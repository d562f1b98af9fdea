#include "audit/changes.hpp"

#include "audit/library_names.hpp"
#include "support/vectors.hpp"

namespace graft {

Binaries binaries_only_in(const Inventory& one, const Inventory& other) {
    const std::set theirs(other.binaries().begin(), other.binaries().end());
    return filtered(one.binaries(), [&](const Binary* each) { return !theirs.contains(each); });
}

BinaryChanges BinaryChanges::between(const Inventory& base, const Inventory& image,
                                     const Loader& loader, bool has_same_paths) {
    BinaryChanges changes{.added = binaries_only_in(image, base),
                          .replaced = binaries_only_in(base, image)};
    const auto leads_elsewhere = [&](const ImagePath& link) {
        const ImagePath target = base.resolve({}, link.str());
        return image.resolve({}, link.str()) != target && base.view().is_directory(target);
    };
    const auto is_as_before = [&](const ImagePath& path) { return image.shares(path, base); };
    bool affects_all =
        !has_same_paths || std::ranges::any_of(base.links(), leads_elsewhere) ||
        !is_as_before(ImagePath::parse(kLoaderCache)) ||
        !std::ranges::all_of(concatenated(base.kpack_archives(), image.kpack_archives()),
                             is_as_before);
    // Nothing needs a module, and only Python's packages need the libraries of a wheel.
    std::set<ImagePath> sites;
    const auto note = [&](const ImagePath& path, bool was_there) {
        if (!is_library_name(path.name()) || is_as_before(path)) {
            return;
        }
        if (loader.searches(path.parent()) || (was_there && is_torch_library(path.name()))) {
            affects_all = true;
        } else if (was_there && path.name().starts_with("lib")) {
            sites.insert(
                site_directory_of(path));  // which is the root for a library outside Python
        }
    };
    for (const ImagePath& path : base.loadable_paths()) {
        note(path, true);
    }
    for (const ImagePath& path : image.loadable_paths()) {
        note(path, false);
    }
    const std::set added(changes.added.begin(), changes.added.end());
    changes.affected = filtered(image.binaries(), [&](const Binary* each) {
        return affects_all || sites.contains({}) || added.contains(each) ||
               std::ranges::any_of(
                   sites, [&](const ImagePath& top) { return each->path().is_below(top); });
    });
    return changes;
}

}  // namespace graft
