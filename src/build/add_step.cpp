#include <fmt/core.h>

#include "build/step_planning.hpp"
#include "dockerfile/context.hpp"
#include "layers/change/archive_tree.hpp"
#include "store/image_contents.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"
#include "upstream/git/checkout.hpp"

namespace graft {
namespace {

/// Sources that had to be fetched, and the directory that their contents are read from, if any.
struct FetchedSources {
    std::vector<CopySource> matches;
    std::optional<TempPath> directory;
};

FetchedSources fetch_download(const FromUrl& from, const Artifact& artifact, Workspace& workspace) {
    constexpr std::uint32_t kDockersMode = 0600;
    const auto fetch = [&](const PinnedUrl& pinned) {
        PinnedUrl described =
            pin_url(pinned.url, workspace);  // a large file is kept by its version
        described.digest = pinned.digest;
        return find_or_fetch(described, workspace);
    };
    const auto* url = std::get_if<PinnedUrl>(&artifact);
    const PinnedFile file = url != nullptr ? fetch(*url) : std::get<PinnedFile>(artifact);
    const Url address = Url::parse(from.url);
    const ImagePath path =
        ImagePath().navigate(percent_decode(cut(cut(address.redacted(), "://").after, "/").after));
    return {
        .matches = {CopySource::of_file(std::string(path.is_root() ? "__unnamed__" : path.name()),
                                        kDockersMode, Content::of_file(file))}};
}

FetchedSources fetch_checkout(const AddStep& step, const PinnedCommit& pinned,
                              Workspace& workspace) {
    const auto& [git, inner, checksum] = std::get<FromGit>(step.from);
    const auto activity = workspace.reporter().begin("fetch " + pinned.url.redacted(), 0);
    TempPath directory = TempPath::directory(workspace.store().scratch());
    check_out({.url = pinned.url,
               .commit = pinned.commit,
               .history = git.history,
               .submodules = git.submodules,
               .tag = pinned.tag,
               .accepts_lfs_pointers = git.accepts_lfs_pointers},
              directory.path(), workspace);
    const BuildContext files({.directory = directory.path(), .has_git_modes = true});
    return {
        .matches = files.select({.patterns = {inner.str()}, .exclusions = step.choice.exclusions}),
        .directory = std::move(directory)};
}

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

void place_matches(const std::vector<CopySource>& matches, const AddStep& step, ChangeSet& changes,
                   Workspace& workspace) {
    if (matches.empty()) {
        workspace.reporter().warn("nothing matches {}", join(step.choice.patterns, " or "));
    }
    const bool unpacks =
        step.unpack.value_or(step.is_add && std::holds_alternative<FromContext>(step.from));
    std::deque<CopySource> tars;
    std::vector<const CopySource*> sources;
    for (const CopySource& match : matches) {
        auto tar = unpacks ? unpacked(match, workspace.store().scratch()) : std::nullopt;
        sources.push_back(tar ? &tars.emplace_back(*std::move(tar)) : &match);
    }
    place_sources(sources, step.target, changes);
}

}  // namespace

PlannedStep plan_kind(const Pinned<AddStep>& pinned, const PlanContext& planning) {
    const AddStep& step = pinned.step;
    const PinnedContext& source = pinned.source;
    Workspace& workspace = *planning.workspace;
    std::shared_ptr<const FetchedSources> fetched;
    if (source.download) {
        fetched = std::make_shared<FetchedSources>(
            fetch_download(std::get<FromUrl>(step.from), *source.download, workspace));
    } else if (source.commit) {
        fetched = std::make_shared<FetchedSources>(fetch_checkout(step, *source.commit, workspace));
    }
    const auto apply = [&step, &source, fetched, &workspace](const StepContext& context) {
        if (const auto* stage = std::get_if<FromStage>(&step.from)) {
            const ImageFiles files(context.layers_of_stage(stage->number), workspace);
            place_matches(select_sources(files.view(), step.choice,
                                         contents_of_image(files, context.trees, workspace)),
                          step, *context.changes, workspace);
        } else {
            place_matches(fetched ? fetched->matches : source.matches, step, *context.changes,
                          workspace);
        }
        return StepEffects();
    };
    return {.summary = fmt::format("{} {} {}", step.is_add ? "ADD" : "COPY",
                                   join(step.choice.patterns, " "), step.target.path.str()),
            .work = FileWork{.apply = apply,
                             .destination = step.target.path,
                             .may_hold_secrets = true,
                             .cutting = std::holds_alternative<FromContext>(step.from)
                                            ? Cutting::ForEdits
                                            : Cutting::None}};
}

}  // namespace graft
