#include "build/run/failed_command.hpp"

#include "layers/change/layer_writer.hpp"
#include "resolve/build_record.hpp"
#include "resolve/drafts.hpp"
#include "store/image_files.hpp"
#include "store/new_layer.hpp"
#include "support/secrets/secret_text.hpp"

namespace graft {
namespace {

constexpr const char* kFailureSummary = "what the failed command changed";

ConfigEdit settings_of_failure(const CommandRemains& remains, const RunSettings& image) {
    ConfigEdit edit = BuildRecord::removal();
    for (const auto& [name, value] : remains.settings.env) {
        if (find_variable(image.env, name) != value && !looks_secret(name, value)) {
            edit.env.emplace_back(name, remains.secrets.masks().mask(without_secrets_in(value)));
        }
    }
    edit.labels[kFailureLabel] = "true";
    edit.user = remains.settings.user;
    edit.workdir = remains.settings.workdir;
    return edit;
}

}  // namespace

Image image_of_failure(const FailedCommand& failed, Workspace& workspace) {
    StageResult state = failed.before;
    try {
        const ImageFiles files(state.layers, workspace);
        const LayerMembers members = read_upper_directory(failed.remains.upper, files.view());
        require_no_secret_in(members, failed.remains.secrets, "");
        state.add(
            {.created_by = fmt::format("graft {}", kFailureSummary),
             .layer = make_layer(members, failed.remains.upper.format, kFailureSummary, workspace)
                          .layer});
    } catch (const Error& error) {
        workspace.reporter().warn("keeping only the files from before the failed command: {}",
                                  error.what());
    }
    const ImageConfig config =
        state.config.edited(settings_of_failure(failed.remains, state.config.settings()))
            .extended(state.history(), to_rfc3339(now()));
    return assemble_image(*failed.base, config, state.layers);
}

}  // namespace graft
