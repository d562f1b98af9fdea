#include <fmt/core.h>

#include "build/step_planning.hpp"
#include "layers/change/archive_tree.hpp"
#include "layers/files/accounts.hpp"
#include "store/image_contents.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::optional<CopySource> unpacked(const CopySource& source, const fs::path& scratch) {
    if (source.is_directory || source.files[0].entry.type != EntryType::File) {
        return std::nullopt;
    }
    const SourceFile file = source.files[0];
    auto members =
        in_context(file.path.relative(), [&] { return read_if_tar(file.content, scratch); });
    return members ? std::optional(CopySource{
                         .files = *std::move(members), .is_directory = true, .is_tar = true})
                   : std::nullopt;
}

void place_matches(const AddStep& step, const std::vector<CopySource>& matches, ChangeSet& changes,
                   Workspace& workspace) {
    if (matches.empty()) {
        workspace.reporter().warn(fmt::format("nothing matches {}", join(step.sources, " or ")));
    }
    std::deque<CopySource> tars;
    std::vector<const CopySource*> sources;
    for (const CopySource& match : matches) {
        auto tar = step.unpacks_tars ? unpacked(match, workspace.store().scratch()) : std::nullopt;
        sources.push_back(tar ? &tars.emplace_back(*std::move(tar)) : &match);
    }
    place_sources(sources, step.target, changes);
}

}  // namespace

PlannedStep plan_add(const AddStep& step, const std::vector<CopySource>* from_context,
                     Workspace& workspace) {
    return {.summary = fmt::format("{} {} {}", step.unpacks_tars ? "ADD" : "COPY",
                                   join(step.sources, " "), step.target.path.str()),
            .change_files =
                [&step, from_context, &workspace](const StepContext& context) {
                    std::vector<CopySource> from_stage;
                    if (step.stage) {
                        const ImageFiles files(context.layers_of_stage(*step.stage), workspace);
                        from_stage =
                            select_sources(files.view(), step.sources,
                                           contents_of_image(files, context.trees, workspace));
                    }
                    place_matches(step, step.stage ? from_stage : *from_context, *context.changes,
                                  workspace);
                },
            .destination = step.target.path,
            .may_hold_secrets = true};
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
