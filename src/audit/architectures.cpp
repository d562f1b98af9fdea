#include "audit/architectures.hpp"

#include "audit/library_names.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Libraries such as torch and aiter have some kernels that only one kind of GPU can run. A few
/// among many are taken for those, and more than that for a build that went wrong.
bool is_a_specialised_few(std::size_t lacking, std::size_t all) {
    constexpr std::size_t kMany = 8;
    return all >= kMany && 2 * lacking < all;
}

/// hipBLASLt serves only GPUs with matrix instructions, and its callers know that.
bool is_meant_for(const GpuCode& code, const GpuTarget& gpu) {
    if (lasting_name(code.path.name()) == "libhipblaslt") {
        return is_one_of(gpu.processor, {"gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1101",
                                         "gfx1200", "gfx1201"});
    }
    const auto named = GpuTarget::named_in(code.path.relative_to(code.path.parent().parent()));
    return !named || named->runs_on(gpu) || code.kind != AuditFinding::Kind::Architecture ||
           set_of(code.targets(), &GpuTarget::processor) != std::set{named->processor};
}

/// The GPUs, each in its default mode, that run some of this code.
GpuTargets gpus_served_by(const GpuTargets& code) {
    GpuTargets gpus;
    for (const GpuTarget& each : code) {
        for (const std::string& processor : each.processors()) {
            if (const GpuTarget gpu{.processor = processor}; each.runs_on(gpu)) {
                gpus.insert(gpu);
            }
        }
    }
    return gpus;
}

class ArchitectureJudge {
public:
    ArchitectureJudge(const std::vector<GpuCode>& code, const std::vector<GpuCode>& replaced)
        : had_(targets_by_package(replaced)) {
        for (const GpuCode& each : code) {
            siblings_[{each.kind, each.owner()}].push_back(each.targets());
        }
        for (const GpuCode& each : replaced) {
            append(earlier_[{each.kind, lasting_path(each.path)}].bundles, each.bundles);
        }
    }

    void judge(const GpuCode& code, const GpuTargets& wanted, AuditFindings& findings) {
        const GpuTargets has = code.targets();
        const GpuCode& before = earlier_[{code.kind, lasting_path(code.path)}];
        const GpuTargets earlier = before.targets();
        AuditFinding lack{
            .kind = code.kind, .path = code.path, .remark = "it has " + list_targets(has)};
        AuditFinding doubt = lack;
        doubt.is_warning = true;
        for (const GpuTarget& gpu : wanted.empty() ? wanted_by_default(code, earlier) : wanted) {
            const std::size_t lacking = count_lacking(code.bundles, gpu);
            if (!is_meant_for(code, gpu) || (lacking == 0 && !has.empty())) {
                continue;
            }
            if (lacking < code.bundles.size()) {
                const bool was_whole = !earlier.empty() && count_lacking(before.bundles, gpu) == 0;
                AuditFinding& partly =
                    !was_whole && is_a_specialised_few(lacking, code.bundles.size()) ? doubt : lack;
                partly.lacks.push_back(gpu.str() + " in some bundles");
                partly.remark += fmt::format("; {} of its {} bundles lack {}", lacking,
                                             code.bundles.size(), gpu.str());
            } else {
                (!has_code_for(earlier, gpu) && is_specialised(code, gpu) ? doubt : lack)
                    .lacks.push_back(gpu.str());
            }
        }
        if (has.empty() && wanted.empty() && lack.lacks.empty()) {
            lack.lacks = {"any GPU"};
        }
        append(findings, filtered(AuditFindings{lack, doubt},
                                  [](const AuditFinding& each) { return !each.lacks.empty(); }));
    }

private:
    using Key = std::pair<AuditFinding::Kind, std::string>;

    static std::size_t count_lacking(const std::vector<GpuTargets>& all, const GpuTarget& gpu) {
        return static_cast<std::size_t>(std::ranges::count_if(
            all, [&](const GpuTargets& each) { return !has_code_for(each, gpu); }));
    }

    /// A file that is new must serve what its package did, if no other file of the package does.
    GpuTargets wanted_by_default(const GpuCode& code, const GpuTargets& earlier) {
        if (!earlier.empty() || code.kind != AuditFinding::Kind::Architecture) {
            return gpus_served_by(earlier);
        }
        const std::vector<GpuTargets>& siblings = siblings_[{code.kind, code.owner()}];
        GpuTargets lost = gpus_served_by(had_[code.owner()]);
        std::erase_if(lost, [&](const GpuTarget& gpu) {
            return count_lacking(siblings, gpu) < siblings.size();
        });
        return lost;
    }

    bool is_specialised(const GpuCode& code, const GpuTarget& gpu) {
        const std::vector<GpuTargets>& siblings = siblings_[{code.kind, code.owner()}];
        return set_of(code.targets(), &GpuTarget::processor).size() == 1 &&
               is_a_specialised_few(count_lacking(siblings, gpu), siblings.size());
    }

    std::map<std::string, GpuTargets> had_;
    /// The targets of each file, by its package, and each earlier version, by its lasting path.
    std::map<Key, std::vector<GpuTargets>> siblings_;
    std::map<Key, GpuCode> earlier_;
};

}  // namespace

AuditFindings judge_architectures(const std::vector<GpuCode>& code, const GpuTargets& wanted,
                                  const std::vector<GpuCode>& replaced) {
    ArchitectureJudge judge(code, replaced);
    AuditFindings findings;
    for (const GpuCode& each : code) {
        judge.judge(each, wanted, findings);
    }
    return findings;
}

std::map<std::string, GpuTargets> targets_by_package(const std::vector<GpuCode>& code) {
    std::map<std::string, GpuTargets> packages;
    for (const GpuCode& each : code) {
        if (each.kind != AuditFinding::Kind::Compiler) {
            packages[each.owner()].merge(each.targets());
        }
    }
    return packages;
}

}  // namespace graft
