#include "audit/gpu_code.hpp"

#include "audit/library_names.hpp"
#include "audit/packages.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Finds binaries' code as kpack's own loader does. Each archive is read once.
class KpackSearch {
public:
    KpackSearch(const Inventory& image, const EnvList& env, AuditFindings& findings)
        : image_(&image), env_(&env), findings_(&findings) {}

    std::vector<GpuTargets> bundles_of(const ImagePath& binary, const KpackReference& reference) {
        std::map<std::string, GpuTargets> bundles;
        for (const std::string& pattern : patterns_for(reference)) {
            for (const ImagePath& archive : archives_matching(pattern, binary.parent())) {
                const KpackContents& all = contents_of(archive);
                for (auto each = all.lower_bound(reference.name);
                     each != all.end() && each->first.starts_with(reference.name); ++each) {
                    if (cut(each->first, "#").before == reference.name) {
                        bundles[each->first].insert(each->second.begin(), each->second.end());
                    }
                }
            }
        }
        return transformed(bundles, [](const auto& each) { return each.second; });
    }

private:
    [[nodiscard]] Strings patterns_for(const KpackReference& reference) const {
        const auto listed_in = [&](const char* name) {
            return split_fields(replace_all(find_variable(*env_, name).value_or(""), ":", " "));
        };
        const Strings only = listed_in("ROCM_KPACK_PATH");
        return only.empty() ? concatenated(listed_in("ROCM_KPACK_PATH_PREFIX"), reference.archives)
                            : only;
    }

    [[nodiscard]] std::vector<ImagePath> archives_matching(const std::string& pattern,
                                                           const ImagePath& origin) const {
        const Cut parts = cut(pattern, "@GFXARCH@");
        std::set<std::string> spellings{pattern};
        for (const ImagePath& archive : image_->kpack_archives()) {
            if (const auto target = GpuTarget::named_in(archive.str()); target && parts.found) {
                spellings.insert(fmt::format("{}{}{}", parts.before, target->str(), parts.after));
            }
        }
        return transformed(spellings,
                           [&](const std::string& each) { return image_->resolve(origin, each); });
    }

    const KpackContents& contents_of(const ImagePath& archive) {
        const auto [known, is_new] = archives_.try_emplace(archive);
        try {
            if (const auto file = is_new ? image_->open(archive) : std::nullopt) {
                known->second = read_kpack(*file);
            }
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::BadInput) {
                throw;
            }
            findings_->push_back({.path = archive, .remark = error.what()});
        }
        return known->second;
    }

    const Inventory* image_;
    const EnvList* env_;
    AuditFindings* findings_;
    std::map<ImagePath, KpackContents> archives_;
};

/// For an architecture, Tensile needs a table of its kernels and their code.
struct TensileFiles {
    GpuTargets tables;
    GpuTargets code;
    /// Before ROCm 5.3, one table served all architectures.
    bool has_common_table = false;
    std::set<ImagePath> seen;

    void add_all_in(const ImagePath& directory, const std::string& inside, const Inventory& image) {
        constexpr std::ptrdiff_t kDeepest = 4;
        if (!seen.insert(directory).second) {
            return;
        }
        for (const std::string& name : image.view().list(directory)) {
            const std::string relative = fmt::format("{}/{}", inside, name);
            const ImagePath real = image.resolve(directory, name);
            const auto entry = real.is_root() ? std::nullopt : image.view().lstat(real);
            if (entry && entry->is_directory() && std::ranges::count(inside, '/') < kDeepest) {
                add_all_in(real, relative, image);
            } else if (entry && entry->size > 0) {
                add(name, GpuTarget::named_in(relative));
            }
        }
    }

    void add(std::string_view name, const std::optional<GpuTarget>& target) {
        consume_suffix(name, ".zlib");
        const Cut parts = cut_last(name, ".");
        const std::string_view table = cut(parts.before, "_gfx").before;
        if (is_one_of(parts.after, {"dat", "yaml"}) &&
            is_one_of(table, {"TensileLibrary", "TensileLibrary_lazy"})) {
            tables.insert(target.value_or(GpuTarget()));
            has_common_table = has_common_table || !target;
        } else if (target && is_one_of(parts.after, {"co", "hsaco"})) {
            code.insert(*target);
        }
    }

    [[nodiscard]] GpuTargets complete() const {
        GpuTargets both = code;
        std::erase_if(both, [&](const GpuTarget& each) {
            return !has_common_table && !contains(tables, each.processor, &GpuTarget::processor);
        });
        return both;
    }
};

}  // namespace

GpuTargets GpuCode::targets() const {
    GpuTargets all;
    for (const GpuTargets& bundle : bundles) {
        all.insert(bundle.begin(), bundle.end());
    }
    return all;
}

std::vector<GpuCode> fat_binaries_among(const Binaries& binaries, const Inventory& image,
                                        const EnvList& env, AuditFindings& findings) {
    KpackSearch archives(image, env, findings);
    std::vector<GpuCode> all;
    for (const Binary* binary : filtered(binaries, &Binary::has_gpu_code)) {
        const auto& reference = binary->kpack();
        GpuCode code{.path = binary->path(),
                     .bundles = reference ? archives.bundles_of(binary->path(), *reference)
                                          : binary->bundles()};
        if (binary->flaw().empty()) {
            all.push_back(std::move(code));
        }
    }
    return all;
}

std::vector<GpuCode> with_packages(std::vector<GpuCode> code, const Inventory& image) {
    auto packages = packages_of(set_of(code, &GpuCode::path), image);
    for (GpuCode& each : code) {
        each.package = packages[each.path];
    }
    return code;
}

std::vector<GpuCode> kernel_files_in(const Inventory& image, const EnvList& env) {
    std::vector<GpuCode> all;
    for (const Binary* binary : image.binaries()) {
        const ImagePath& path = binary->path();
        const std::string name = lasting_name(path.name());
        if (!is_one_of(name, {"librocblas", "libhipblaslt"}) || !is_library_name(path.name())) {
            continue;
        }
        const std::string project = name.substr(3);
        const std::string chosen =
            find_variable(env, to_upper(project) + "_TENSILE_LIBPATH").value_or("");
        TensileFiles files;
        for (const std::string& place :
             chosen.empty() ? Strings{project, "library"} : Strings{chosen}) {
            if (const ImagePath directory = image.resolve(path.parent(), place);
                !directory.is_root()) {
                files.add_all_in(directory, "", image);
            }
        }
        all.push_back(
            {.kind = AuditFinding::Kind::KernelFiles, .path = path, .bundles = {files.complete()}});
    }
    return all;
}

std::vector<GpuCode> compilers_in(const Binaries& binaries, const Inventory& image) {
    constexpr auto kKind = AuditFinding::Kind::Compiler;
    std::vector<GpuCode> all;
    for (const Binary* binary : binaries) {
        if (lasting_name(binary->path().name()) == "libamd_comgr" && binary->elf().machine != 0 &&
            !binary->named_targets().empty()) {
            all.push_back(
                {.kind = kKind, .path = binary->path(), .bundles = {binary->named_targets()}});
        }
    }
    // An image may have several sets, such as Triton's, and nothing tells which one hipcc takes.
    GpuTargets known;
    for (const ImagePath& library : image.device_libraries()) {
        if (const auto target =
                GpuTarget::named_in(fmt::format("gfx{}", cut_last(library.name(), "_").after));
            target && !target->is_generic()) {
            known.insert(*target);
        }
    }
    if (!known.empty()) {
        all.push_back({.kind = kKind,
                       .path = std::ranges::min(image.device_libraries()).parent(),
                       .bundles = {known}});
    }
    return all;
}

}  // namespace graft
