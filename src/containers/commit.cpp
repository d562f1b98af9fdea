#include "containers/commit.hpp"

#include <fmt/core.h>

#include "build/record.hpp"
#include "containers/pause.hpp"
#include "layers/change/upper_directory.hpp"
#include "store/image_files.hpp"
#include "store/new_layer.hpp"

namespace graft {
namespace {

ConfigEdit settings_of(const ContainerRecord& record) {
    ConfigEdit edit = BuildRecord::removal();
    edit.env = record.process.env;
    edit.user = record.process.user;
    edit.workdir = record.process.workdir;
    edit.entrypoint = record.entrypoint;
    edit.cmd = record.cmd;
    return edit;
}

}  // namespace

Image commit(const Container& container, const CommitRequest& request, const Sandbox& sandbox,
             Workspace& workspace) {
    const ContainerRecord& record = container.record();
    const Image base = container.image(workspace);
    if (base.layers.size() >= kMaxLayers) {
        throw Error(
            ErrorKind::BadInput,
            fmt::format("the image has {} layers, and Docker cannot pull more", base.layers.size()),
            "start from an image with fewer layers; 'docker export' and 'docker import' make one");
    }
    const ImageFiles files(base.layers, workspace);
    UpperDirectory upper{.path = container.changes().upper(),
                         .format = sandbox.tree_format(),
                         .mount_points = record.mount_points};
    best_effort(
        [&] {
            upper.user = resolve_account(AccountFiles::in(files.view()), record.process.user).owner;
        },
        [](const Error& /*the user is not in the image*/) {});

    const std::string summary = request.message.empty() ? "commit" : "commit: " + request.message;
    std::vector<Layer> layers = base.layers;
    {
        resume_if_left_paused(container);
        std::optional<Pause> pause;
        if (request.pause && container.process()) {
            pause.emplace(container, workspace.reporter());
        }
        layers.push_back(make_layer(read_upper_directory(upper, files.view()), std::nullopt,
                                    summary, workspace));
    }
    const ImageConfig config =
        base.config.edited(settings_of(record))
            .extended({{.created_by = "graft " + summary, .diff_id = layers.back().diff_id}},
                      to_rfc3339(request.created.value_or(now())));
    return assemble_image(base, config, std::move(layers));
}

}  // namespace graft
