#include "report/diff/architecture_diff.hpp"

#include "audit/architectures.hpp"
#include "audit/library_names.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The targets by package, and there by the files' lasting names.
using TargetsByFile = std::map<std::string, std::map<std::string, GpuTargets>>;

TargetsByFile targets_of_changed(const Inventory& image, const std::set<std::string>& paths) {
    const Binaries changed = filtered(
        image.binaries(), [&](const Binary* each) { return paths.contains(each->path().str()); });
    AuditFindings unreadable;  // the audit's business
    TargetsByFile targets;
    for (const GpuCode& code :
         with_packages(concatenated(fat_binaries_among(changed, image, {}, unreadable),
                                    kernel_files_in(image, {})),
                       image)) {
        const bool is_fat = code.kind == AuditFinding::Kind::Architecture;
        targets[code.owner() + (is_fat ? "" : " (kernel files)")][lasting_name(code.path.name())]
            .merge(code.targets());
    }
    return targets;
}

std::string all_targets_of(const std::map<std::string, GpuTargets>& files) {
    GpuTargets all;
    for (const auto& [name, targets] : files) {
        all.insert(targets.begin(), targets.end());
    }
    return files.empty() ? "" : list_targets(all);
}

}  // namespace

std::vector<ValueChange> architecture_changes(const ImageFiles& before, const ImageFiles& after,
                                              const std::vector<FileChange>& files,
                                              Workspace& workspace) {
    FileRanges old_ranges(before, std::nullopt, workspace);
    FileRanges new_ranges(after, std::nullopt, workspace);
    const Inventory old_image(before.view(), old_ranges, nullptr);
    const Inventory new_image(after.view(), new_ranges, nullptr);
    if (!old_image.has_rocm_library() && !new_image.has_rocm_library()) {
        return {};
    }
    const auto paths = set_of(files, &FileChange::path);
    TargetsByFile had = targets_of_changed(old_image, paths);
    TargetsByFile has = targets_of_changed(new_image, paths);
    for (const auto& [package, own] : has) {
        had.try_emplace(package);
    }
    std::vector<ValueChange> changes;
    for (const auto& [package, earlier] : had) {
        const auto& later = has[package];
        if (all_targets_of(earlier) != all_targets_of(later)) {
            changes.push_back({.name = package,
                               .before = all_targets_of(earlier),
                               .after = all_targets_of(later)});
            continue;
        }
        for (const auto& [name, targets] : earlier) {
            if (later.contains(name) && later.at(name) != targets) {
                changes.push_back({.name = fmt::format("{}: {}", package, name),
                                   .before = list_targets(targets),
                                   .after = list_targets(later.at(name))});
            }
        }
    }
    return changes;
}

}  // namespace graft
