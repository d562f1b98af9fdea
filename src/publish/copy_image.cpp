#include "publish/copy_image.hpp"

#include <fmt/core.h>

#include "registry/transfer.hpp"
#include "store/intake.hpp"
#include "store/shared_indexes.hpp"

namespace graft {

Digest copy_image(const Location& from, const Location& to, const CopyOptions& options,
                  Workspace& workspace) {
    const RepositoryPtr source = workspace.open(from.place);
    const Manifest named = source->manifest(from.selector);
    const bool one_image = options.platform || std::holds_alternative<InStore>(to.place) ||
                           std::holds_alternative<InStore>(from.place);

    // What is copied whole need not hold an image for this machine, or be an image at all.
    std::optional<Image> image;
    best_effort([&] { image = workspace.load(source, named, options.platform); },
                [&](const Error& error) {
                    if (one_image) {
                        throw error;
                    }
                });
    const Manifest& manifest = image && one_image ? image->manifest : named;
    if (to.selector.digest && *to.selector.digest != manifest.digest()) {
        throw Error(
            ErrorKind::BadInput,
            fmt::format("the image's digest is {}, not the destination's", manifest.digest().str()),
            "give the destination a tag");
    }

    const RepositoryPtr destination = workspace.open(to.place, RemoteLayers::Fetch);
    destination->prove_writable();
    if (image) {
        prepare_layers(image->layers, {.destination = destination.get()}, workspace);
    }
    copy_contents(manifest, *source, *destination, workspace.reporter());
    destination->put_manifest(manifest,
                              to.selector.digest ? to.selector.tag : to.selector.tag_or_latest());
    if (image && options.share_indexes &&
        fetch_shared_indexes(image->layers, *source, image->digest(), workspace)) {
        share_indexes(*image, *destination, workspace);
    }
    return manifest.digest();
}

}  // namespace graft
