#include "audit/audit.hpp"

#include "audit/architectures.hpp"
#include "audit/changes.hpp"
#include "audit/environment.hpp"
#include "audit/library_names.hpp"
#include "audit/linking/link_check.hpp"
#include "audit/mixed_builds.hpp"
#include "audit/packages.hpp"
#include "store/lazy/lazy_layer.hpp"
#include "store/shared_indexes.hpp"
#include "support/http/url.hpp"
#include "support/json.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"

namespace graft {
namespace {

/// Reading waits for the network, so it is done side by side before anything is judged.
void read_ahead(const Binaries& binaries, Workspace& workspace) {
    const auto activity =
        workspace.reporter().begin(fmt::format("read {} binaries", binaries.size()), 0);
    parallel_for(binaries.size(), kPrefetchConnections,
                 [&](std::size_t i) { static_cast<void>(binaries[i]->bundles()); });
}

/// One image, as a process with certain variables finds it.
class Examination : NonMovable {
public:
    Examination(const Inventory& image, const RunSettings& settings, const AuditRequest& request)
        : image_(&image),
          env_(variables_for(image, settings, request)),
          loader_(image, env_, unreadable_) {}

    [[nodiscard]] const Loader& loader() const { return loader_; }

    [[nodiscard]] bool finds_files_as(const Examination& other) const {
        return loader_.searches_as(other.loader_) &&
               std::ranges::all_of(
                   std::array{"ROCM_KPACK_PATH", "ROCM_KPACK_PATH_PREFIX"}, [&](const char* name) {
                       return find_variable(env_, name) == find_variable(other.env_, name);
                   });
    }

    /// With XNACK on, other code is loaded.
    [[nodiscard]] GpuTargets gpus_named(const Strings& names) const {
        return set_of(names, [&](const std::string& name) {
            GpuTarget gpu = GpuTarget::parse(name);
            gpu.xnack = !gpu.xnack && find_variable(env_, "HSA_XNACK") == "1" ? true : gpu.xnack;
            return gpu;
        });
    }

    /// Leaves of earlier code what the image says it is built for, if it says so. A build for two
    /// GPUs may then replace a library that served ten.
    [[nodiscard]] std::vector<GpuCode> within_own_architectures(std::vector<GpuCode> code) const {
        const Strings names = split_fields(
            replace_all(find_variable(env_, "PYTORCH_ROCM_ARCH").value_or(""), ";", " "));
        const GpuTargets own = set_of(names, GpuTarget::parse);
        const auto is_foreign = [&](const GpuTarget& target) {
            return !own.empty() && std::ranges::none_of(own, [&](const GpuTarget& gpu) {
                return target.runs_on(gpu);
            });
        };
        for (GpuCode& each : code) {
            for (GpuTargets& bundle : each.bundles) {
                std::erase_if(bundle, is_foreign);
            }
        }
        return code;
    }

    std::vector<GpuCode> code_of(const Binaries& binaries, const Binaries& compilers) {
        return with_packages(
            concatenated(concatenated(fat_binaries_among(binaries, *image_, env_, unreadable_),
                                      kernel_files_in(*image_, env_)),
                         compilers_in(compilers, *image_)),
            *image_);
    }

    /// Gives all findings but those about architectures.
    AuditFindings faults_of(const Binaries& binaries) {
        AuditFindings findings =
            concatenated(find_cuda_builds(binaries), find_second_runtimes(*image_));
        check_linking(binaries, *image_, loader_, RunSettings{.env = env_}.search_path(), findings);
        for (const Binary* each : image_->binaries()) {
            if (const std::string flaw = each->flaw(); !flaw.empty()) {
                findings.push_back({.path = each->path(), .remark = flaw});
            }
        }
        return concatenated(findings, unreadable_);
    }

private:
    static EnvList variables_for(const Inventory& image, const RunSettings& settings,
                                 const AuditRequest& request) {
        EnvList env = extend_env(settings.env, request.env);
        const auto& script = request.settings.script;
        return script ? with_variables_of_script(std::move(env), *script, image) : env;
    }

    const Inventory* image_;
    EnvList env_;
    AuditFindings unreadable_;
    Loader loader_;
};

/// Leaves of each finding what the same file, or its earlier version, did not have in the base.
AuditFindings without_old(AuditFindings findings, const AuditFindings& old) {
    std::set<std::tuple<AuditFinding::Kind, std::string, std::string>> known;
    for (const AuditFinding& each : old) {
        for (const std::string& item : each.lacks.empty() ? Strings{""} : each.lacks) {
            known.emplace(each.kind, each.lacks.empty() ? each.path.str() : lasting_path(each.path),
                          item);
        }
    }
    std::erase_if(findings, [&](AuditFinding& each) {
        if (each.lacks.empty()) {
            return known.contains({each.kind, each.path.str(), ""});
        }
        std::erase_if(each.lacks, [&](const std::string& item) {
            return known.contains({each.kind, lasting_path(each.path), item});
        });
        return each.lacks.empty();
    });
    return findings;
}

/// Adds the binaries that have no GPU code any more, if nothing else in their packages has. A torch
/// for CPUs has no libtorch_hip at all, so its libtorch_cpu stands for that.
void add_emptied_binaries(const Binaries& added, const std::vector<GpuCode>& replaced,
                          const Inventory& image, std::vector<GpuCode>& code) {
    const auto was_fat =
        set_of(replaced, [](const GpuCode& each) { return lasting_path(each.path); });
    const Binaries emptied = filtered(added, [&](const Binary* each) {
        const std::string name = lasting_path(each->path());
        return !each->has_gpu_code() &&
               was_fat.contains(replace_all(name, "libtorch_cpu", "libtorch_hip"));
    });
    const auto still_fat = set_of(code, &GpuCode::owner);
    append(code, filtered(with_packages(transformed(emptied,
                                                    [](const Binary* each) {
                                                        return GpuCode{.path = each->path()};
                                                    }),
                                        image),
                          [&](const GpuCode& each) { return !still_fat.contains(each.owner()); }));
}

class Audit : NonMovable {
public:
    Audit(const Image& image, const AuditRequest& request, Workspace& workspace)
        : image_(&image),
          request_(&request),
          workspace_(&workspace),
          files_({image.layers.begin(),
                  image.layers.begin() + (request.base ? std::ssize(request.base->layers) : 0)},
                 workspace),
          ranges_(files_, request.trees, workspace),
          base_(files_.view(), ranges_, nullptr),
          whole_(view_of_all_layers(), ranges_, &base_) {}

    AuditReport run() && {
        const AuditFindings findings =
            request_->base ? audit_changes(request_->base->config.settings()) : audit_all();
        const Strings history = image_->config.layer_history();
        auto packages = packages_of(set_of(findings, &AuditFinding::path), whole_);
        for (AuditFinding finding : findings) {
            const auto allows = [&](const std::string& glob) {
                return glob_matches(glob, finding.path.str());
            };
            if (std::ranges::none_of(request_->settings.allowed, allows)) {
                finding.package = packages[finding.path];
                finding.step = step_that_brought(finding.path, history);
                (finding.is_warning ? report_.warnings : report_.findings)
                    .push_back(std::move(finding));
            }
        }
        std::ranges::sort(report_.findings, {},
                          [](const AuditFinding& each) { return std::tie(each.kind, each.path); });
        report_.trusted_indexes = ranges_.sharers();
        return std::move(report_);
    }

private:
    MergedView view_of_all_layers() {
        files_.extend(image_->layers);
        return files_.view();
    }

    [[nodiscard]] std::string step_that_brought(const ImagePath& path,
                                                const Strings& history) const {
        constexpr std::size_t kLongest = 200;
        const std::vector<Digest>& layers = image_->config.diff_ids();
        const Digest& own = files_.layer_of(*whole_.view().origin(path).layer).diff_id;
        const auto number =
            static_cast<std::size_t>(std::ranges::find(layers, own) - layers.begin());
        const std::string line = join(split_fields(without_secrets_in(history.at(number))), " ");
        return line.empty() ? fmt::format("layer {}", number + 1)
                            : std::string(first_characters(line, kLongest));
    }

    /// Says whether there is anything to judge.
    bool read(const Binaries& binaries) {
        read_ahead(binaries, *workspace_);
        report_.examined = binaries.size();
        report_.has_rocm = base_.has_rocm_library() || whole_.has_rocm_library() ||
                           std::ranges::any_of(binaries, &Binary::has_gpu_code);
        return report_.has_rocm;
    }

    AuditFindings audit_all() {
        const Binaries& binaries = whole_.binaries();
        if (!read(binaries)) {
            return {};
        }
        Examination now(whole_, image_->config.settings(), *request_);
        const GpuTargets wanted = now.gpus_named(request_->settings.architectures);
        const std::vector<GpuCode> code =
            now.code_of(binaries, wanted.empty() ? Binaries() : binaries);
        report_.packages = targets_by_package(code);
        return concatenated(judge_architectures(code, wanted, {}), now.faults_of(binaries));
    }

    AuditFindings audit_changes(const RunSettings& base_settings) {
        Examination now(whole_, image_->config.settings(), *request_);
        Examination before(base_, base_settings, *request_);
        const auto changes =
            BinaryChanges::between(base_, whole_, now.loader(), now.finds_files_as(before));
        if (!read(changes.affected)) {
            return {};
        }
        const auto names =
            set_of(changes.affected, [](const Binary* each) { return lasting_path(each->path()); });
        const std::set replaced(changes.replaced.begin(), changes.replaced.end());
        const Binaries earlier = filtered(base_.binaries(), [&](const Binary* each) {
            return replaced.contains(each) || names.contains(lasting_path(each->path()));
        });
        read_ahead(earlier, *workspace_);
        const std::vector<GpuCode> old_code = before.code_of(earlier, changes.replaced);
        std::vector<GpuCode> code = now.code_of(changes.affected, changes.added);
        add_emptied_binaries(changes.added, old_code, whole_, code);
        report_.packages = targets_by_package(code);

        // A new fat binary must serve the wanted GPUs even if the one before it did not.
        const GpuTargets wanted = now.gpus_named(request_->settings.architectures);
        const std::vector<GpuCode> standard =
            wanted.empty() ? now.within_own_architectures(old_code) : old_code;
        const auto is_kept = [&](const AuditFinding& each) {
            return each.kind != AuditFinding::Kind::Architecture || wanted.empty() ||
                   whole_.shares(each.path, base_);
        };
        AuditFindings findings =
            without_old(judge_architectures(code, wanted, standard),
                        filtered(judge_architectures(old_code, wanted, standard), is_kept));
        const AuditFindings faults = now.faults_of(changes.affected);
        return faults.empty()
                   ? findings
                   : concatenated(findings, without_old(faults, before.faults_of(earlier)));
    }

    const Image* image_;
    const AuditRequest* request_;
    Workspace* workspace_;
    ImageFiles files_;
    FileRanges ranges_;
    /// The base is empty if the request has none.
    Inventory base_;
    Inventory whole_;
    AuditReport report_;
};

}  // namespace

AuditReport audit_image(const Image& image, const AuditRequest& request, Workspace& workspace) {
    gather_indexes(image, workspace);
    return Audit(image, request, workspace).run();
}

std::string AuditReport::summary() const {
    if (!has_rocm) {
        return "the image has no ROCm, so there is nothing to audit";
    }
    const auto counted = [](std::size_t count, std::string_view thing) {
        return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
    };
    return fmt::format("{} and {} in {}", counted(findings.size(), "finding"),
                       counted(warnings.size(), "warning"), counted(examined, "file"));
}

std::string AuditReport::str() const {
    std::string text;
    for (const AuditFinding& each : concatenated(findings, warnings)) {
        text += fmt::format("{}{}: {}\n", each.is_warning ? "warning: " : "", each.kind_name(),
                            each.str());
        text += fmt::format("  from: {}\n", each.step);
    }
    return text;
}

void to_json(Json& json, const AuditReport& report) {
    json = {{"passed", report.passed()},
            {"has_rocm", report.has_rocm},
            {"findings", report.findings},
            {"warnings", report.warnings},
            {"packages", Json::object()}};
    for (const auto& [package, targets] : report.packages) {
        json["packages"][package] = transformed(targets, &GpuTarget::str);
    }
}

}  // namespace graft
