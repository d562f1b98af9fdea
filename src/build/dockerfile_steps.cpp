#include <fmt/core.h>

#include "build/step_planning.hpp"
#include "layers/change/archive_tree.hpp"
#include "layers/files/accounts.hpp"
#include "store/image_contents.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

void unpack_if_tar(CopySource& source, const fs::path& scratch) {
    if (source.is_directory || source.files.front().entry.type != EntryType::File) {
        return;
    }
    const SourceFile& file = source.files.front();
    if (auto members =
            in_context(file.path.relative(), [&] { return read_if_tar(file.content, scratch); })) {
        source = {.files = *std::move(members), .is_directory = true, .keeps_modes = true};
    }
}

}  // namespace

PlannedStep plan_add(const AddStep& step, const std::vector<CopySource>* from_context,
                     Workspace& workspace) {
    return {.summary = fmt::format("{} {} {}", step.unpacks_tars ? "ADD" : "COPY",
                                   join(step.sources, " "), step.target.path.str()),
            .change_files = [&step, from_context, &workspace](const StepContext& context) {
                std::vector<CopySource> sources;
                if (step.stage) {
                    const ImageFiles files(context.layers_of_stage(*step.stage), workspace);
                    sources = select_sources(files.view(), step.sources,
                                             contents_of_image(files, context.trees, workspace));
                } else {
                    sources = *from_context;
                }
                if (sources.empty()) {
                    workspace.reporter().warn(
                        fmt::format("nothing matches {}", join(step.sources, " or ")));
                }
                for (CopySource& source : sources) {
                    if (step.unpacks_tars) {
                        unpack_if_tar(source, workspace.store().scratch());
                    }
                }
                place_sources(sources, step.target, *context.changes);
            }};
}

PlannedStep plan_directory(const DirectoryStep& step) {
    return {.summary = "WORKDIR " + step.path.str(),
            .change_files = [&step](const StepContext& context) {
                const MergedView& files = context.changes->view();
                if (!step.path.is_root() && !files.is_directory(step.path)) {
                    context.changes->add_directory(
                        step.path, Entry::directory(resolve_owner(files, step.owner)));
                }
            }};
}

}  // namespace graft
