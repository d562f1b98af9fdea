#include <fmt/core.h>

#include "build/step_planning.hpp"
#include "layers/change/archive_tree.hpp"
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

}  // namespace

PlannedStep plan_kind(const Pinned<AddStep>& pinned, const PlanContext& planning) {
    const AddStep& step = pinned.step;
    Workspace& workspace = *planning.workspace;
    const auto apply = [&step, &source = pinned.source, &workspace](const StepContext& context) {
        std::vector<CopySource> from_stage;
        if (step.stage) {
            const ImageFiles files(context.layers_of_stage(*step.stage), workspace);
            from_stage = select_sources(files.view(), step.sources,
                                        contents_of_image(files, context.trees, workspace));
        }
        const std::vector<CopySource>& matches = step.stage ? from_stage : source.matches;
        if (matches.empty()) {
            workspace.reporter().warn("nothing matches {}", join(step.sources, " or "));
        }
        std::deque<CopySource> tars;
        std::vector<const CopySource*> sources;
        for (const CopySource& match : matches) {
            auto tar =
                step.unpacks_tars ? unpacked(match, workspace.store().scratch()) : std::nullopt;
            sources.push_back(tar ? &tars.emplace_back(*std::move(tar)) : &match);
        }
        place_sources(sources, step.target, *context.changes);
        return StepEffects();
    };
    return {.summary = fmt::format("{} {} {}", step.unpacks_tars ? "ADD" : "COPY",
                                   join(step.sources, " "), step.target.path.str()),
            .work = FileWork{
                .apply = apply, .destination = step.target.path, .may_hold_secrets = true}};
}

}  // namespace graft
