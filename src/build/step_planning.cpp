#include "build/step_planning.hpp"

#include <fmt/core.h>

#include "layers/change/archive_tree.hpp"
#include "layers/files/accounts.hpp"
#include "support/overloaded.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The pattern is matched against the image as the step found it, so that patterns may overlap.
void remove_matching(const ImagePath& pattern, ChangeSet& changes) {
    const MergedView& before = changes.lower();
    const auto matches = before.lstat(pattern)
                             ? std::vector{pattern.str()}
                             : expand_glob(pattern.str(), glob_tree_of(before, {}));
    if (matches.empty()) {
        throw Error::bad_input("nothing in the image matches {}", pattern.str())
            .with_hint("check the path, or leave it out");
    }
    for (const std::string& path : matches) {
        changes.remove(ImagePath::parse(path));
    }
}

PlannedStep plan_kind(const Pinned<CopyStep>& pinned, const PlanContext& planning) {
    const auto apply = [&step = pinned.step, &source = pinned.source](const StepContext& context) {
        ChangeSet& changes = *context.changes;
        const Owner owner = resolve_owner(changes.view(), step.tree.owner);
        if (source.is_single_file && !step.to_directory &&
            !changes.view().is_directory(step.tree.to)) {
            for (const SourceFile& file : source.files) {
                changes.add_file(step.tree.to, file.entry.mode, owner, file.content);
            }
        } else {
            merge_tree(source.files, step.tree.to, owner, changes);
        }
        return StepEffects();
    };
    const ImagePath& to = pinned.step.tree.to;
    return {.summary = "copy to " + to.str(),
            .work = FileWork{
                .apply = apply,
                .destination = to,
                .may_hold_secrets = true,
                .cutting = planning.rules > BuildRules::First ? Cutting::ForEdits : Cutting::None}};
}

PlannedStep plan_kind(const Pinned<UnpackStep>& pinned, const PlanContext& planning) {
    const TreeSettings& step = pinned.step.tree;
    const fs::path& scratch = planning.workspace->store().scratch();
    FileWork work{.destination = step.to, .cutting = Cutting::LargeFiles};
    SourceTree tree;  // one for all, so that no archive's link can redirect another's files
    Strings names;
    for (const Artifact& artifact : pinned.source.artifacts) {
        const PinnedFile archive = planning.files->obtain(artifact).file;
        tree.append(read_archive(archive, PathPatterns(step.exclude), scratch));
        names.push_back(archive.name);
        work.may_hold_secrets =
            work.may_hold_secrets || std::holds_alternative<PinnedFile>(artifact);
    }
    work.apply = [&step, tree = std::move(tree)](const StepContext& context) {
        const Owner owner = resolve_owner(context.changes->view(), step.owner);
        merge_tree(tree, step.to, owner, *context.changes);
        return StepEffects();
    };
    return {.summary = fmt::format("unpack {} to {}", join(names, " "), step.to.str()),
            .work = std::move(work)};
}

PlannedStep plan_kind(const Pinned<SymlinkStep>& pinned, const PlanContext& /*planning*/) {
    const SymlinkStep& step = pinned.step;
    const auto apply = [&step](const StepContext& context) {
        const Owner owner = resolve_owner(context.changes->view(), step.owner);
        context.changes->add_symlink(step.path, step.target, owner);
        return StepEffects();
    };
    return {.summary = fmt::format("symlink {} to {}", step.path.str(), step.target),
            .work = FileWork{.apply = apply}};
}

PlannedStep plan_kind(const Pinned<RemoveStep>& pinned, const PlanContext& /*planning*/) {
    std::string summary = "remove";
    for (const ImagePath& path : pinned.step.paths) {
        summary += " " + path.str();
    }
    const auto apply = [&step = pinned.step](const StepContext& context) {
        for (const ImagePath& pattern : step.paths) {
            remove_matching(pattern, *context.changes);
        }
        return StepEffects();
    };
    return {.summary = summary, .work = FileWork{.apply = apply}};
}

PlannedStep plan_kind(const Pinned<DirectoryStep>& pinned, const PlanContext& /*planning*/) {
    const auto apply = [&step = pinned.step](const StepContext& context) {
        const MergedView& files = context.changes->view();
        if (!step.path.is_root() && !files.is_directory(step.path)) {
            const Owner owner = resolve_owner(files, step.owner);
            context.changes->add_directory(step.path, Entry::directory(owner));
        }
        return StepEffects();
    };
    return {.summary = "WORKDIR " + pinned.step.path.str(), .work = FileWork{.apply = apply}};
}

}  // namespace

PlannedStep plan_step(const PinnedStep& pinned, const PlanContext& planning) {
    const std::string name = pinned.step().name();
    return std::visit(
        Overloaded{[&](const Pinned<RunStep>& run) {
                       const std::string text = join(split_fields(run.step.text), " ");
                       return PlannedStep{.summary = name + " " + text, .work = CommandWork{&run}};
                   },
                   [&](const Pinned<ConfigStep>& config) {
                       return PlannedStep{.summary = name, .work = config.step};
                   },
                   // A kind that has no `plan_kind` fails to compile here.
                   [&](const auto& kind) { return plan_kind(kind, planning); }},
        pinned.action);
}

}  // namespace graft
