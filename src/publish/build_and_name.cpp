#include "publish/build_and_name.hpp"

#include <deque>

#include "layers/change/write_tree.hpp"
#include "publish/copy_image.hpp"
#include "publish/tags/move_tags.hpp"
#include "publish/tags/publication.hpp"
#include "publish/uploads.hpp"
#include "resolve/drafts.hpp"
#include "store/docker/hand_over.hpp"
#include "store/image_contents.hpp"
#include "store/shared_indexes.hpp"

namespace graft {
namespace {

std::vector<Reference> local_names_among(const std::vector<Location>& names) {
    const auto local = filtered(
        names, [](const Location& each) { return std::holds_alternative<InStore>(each.place); });
    return transformed(
        local.empty() ? std::vector{names.front()} : local, [](const Location& each) {
            return Reference{.repository = name_in(each.place), .selector = each.selector};
        });
}

}  // namespace

Image build_and_name(const PinnedRecipe& pinned, const std::vector<Location>& names,
                     BuildOptions build, Workspace& workspace) {
    std::vector<std::pair<RepositoryPtr, std::string>> tags;
    std::deque<Uploads> uploads;
    for (const Location& name : names) {
        if (is_docker_place(name.place)) {
            continue;
        }
        const auto& [destination, tag] =
            tags.emplace_back(workspace.open(name.place), name.selector.tag_or_latest());
        destination->prove_writable();
        mount_pulled_layers(pinned.base(), *destination, workspace);
        Uploads& sender = uploads.emplace_back(destination, workspace.reporter());
        if (build.destination == nullptr && !std::holds_alternative<InStore>(name.place)) {
            build.destination = destination.get();
            workspace.lazy().trust(destination);
            build.related_tags = {tag};
            build.listener = &sender;
        }
    }
    Image image = build_image(pinned, build, workspace).image;
    for (Uploads& each : uploads) {
        each.finish(image);
    }
    const DraftSweep sweep(workspace);
    for (const auto& [destination, tag] : tags) {
        if (write_tag(image, tag, *destination, workspace.reporter())) {
            record_publication(image.manifest, {tag}, *destination, workspace.reporter());
        }
        if (build.use_shared_indexes) {
            share_indexes(pinned.base(), *destination, workspace);
            share_indexes(image, *destination, workspace);
        }
    }
    for (const Location& name : names) {
        if (is_docker_place(name.place)) {
            export_to_docker(image, name, local_names_among(names), workspace);
        } else if (const auto* local = std::get_if<InStore>(&name.place)) {
            sweep.finish(local->name, image.digest());
        }
    }
    return image;
}

void export_files(const Image& image, const fs::path& directory,
                  const std::optional<TreeFormat>& trees, Workspace& workspace) {
    const ImageFiles files(image.layers, workspace);
    const auto sources = select_sources(files.view(), {.patterns = {"/"}},
                                        contents_of_image(files, trees, workspace));
    in_context("exporting the files",
               [&] { write_tree(sources.front().files, directory, FileTimes::Kept); });
    workspace.reporter().note("exported the files to {}", directory.native());
}

}  // namespace graft
