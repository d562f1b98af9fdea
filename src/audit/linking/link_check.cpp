#include "audit/linking/link_check.hpp"

#include <cxxabi.h>

#include "audit/library_names.hpp"
#include "audit/linking/python_processes.hpp"
#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

using FindingKind = AuditFinding::Kind;

/// Why a binary would be loaded, which says how much may be missing.
enum class Role : std::uint8_t {
    Module,   ///< Python imports it.
    Library,  ///< The loader finds it by its name.
    PlugIn,   ///< A program may load it by its path, and may supply symbols or do without it.
    Variant,  ///< It is one of several, such as one for each FFmpeg, and most cannot be loaded.
};

std::string demangled(const std::string& name) {
    const std::unique_ptr<char, decltype(&std::free)> text(
        name.starts_with("_Z") && name.size() < kKiB
            ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)
            : nullptr,
        std::free);
    return text ? text.get() : name;
}

/// The host supplies NVIDIA's driver, and TBB is one of numba's choices for its threads.
bool is_optional_library(std::string_view name) {
    return name.starts_with("libcuda.") || name.starts_with("libnvidia-") ||
           name.starts_with("libtbb");
}

bool is_gpu_symbol(std::string_view name) {
    static const Pattern start(
        R"(^(?:_Z[A-Z]{1,4}(?:2at|3c10|5torch)|_*hip|hsa_|nccl|roc[a-z]+_))");
    return start.last_match(name).has_value();
}

bool is_gpu_library(std::string_view name) {
    return is_rocm_library(name) || is_torch_library(name);
}

std::string without_digits(std::string_view name) {
    static const Pattern digits(R"(\d+)");
    return digits.replace_all(std::string(name), "#");
}

class LinkCheck {
public:
    LinkCheck(const Inventory& image, const Loader& loader, const std::string& search_path)
        : loader_(&loader), pythons_(image, loader, search_path) {
        for (const Binary* each : image.binaries()) {
            if (const std::string_view name = each->path().name(); is_library_name(name)) {
                families_[{each->path().parent(), without_digits(lasting_name(name))}].push_back(
                    each);
            }
        }
    }

    [[nodiscard]] Role role_of(const Binary& binary) const {
        const ImagePath& path = binary.path();
        const std::string name = lasting_name(path.name());
        if (loader_->searches(path.parent()) || is_gpu_library(name)) {
            return Role::Library;
        }
        if (has_variant(binary)) {
            return Role::Variant;
        }
        const bool is_module =
            contains(path.name(), ".cpython-") || contains(path.name(), ".abi3.") ||
            (!name.starts_with("lib") && binary.symbols().defines({.name = "PyInit_" + name}));
        return is_module && path.parent().name() != "lib-dynload" &&
                       !pythons_.is_for_another_python(binary)
                   ? Role::Module
                   : Role::PlugIn;
    }

    /// A library that something has loaded was judged there, with that user's paths and symbols,
    /// unless
    /// that user may lack more than it may.
    void check(const Binary& root, Role role) {
        throw_if_cancelled();
        if (judged_.contains(&root) || (role >= Role::PlugIn && !is_gpu_software(root))) {
            return;
        }
        const bool is_pythons = role == Role::Module || !site_directory_of(root.path()).is_root() ||
                                std::ranges::any_of(root.elf().needed, is_torch_library);
        Outcome outcome = load(root, role, is_pythons ? pythons_.bare(root) : LoadedProcess());
        if (is_pythons && !outcome.findings.empty()) {
            outcome = load(root, role, pythons_.with_torch(root));
        }
        for (const Binary* each : outcome.loaded) {
            if (role <= Role::Library || role <= role_of(*each)) {
                judged_.insert(each);
            }
        }
        for (AuditFinding& finding : outcome.findings) {
            findings_.try_emplace({finding.path, finding.kind, finding.is_warning},
                                  std::move(finding));
        }
    }

    [[nodiscard]] AuditFindings findings() const {
        return filtered(transformed(findings_, [](const auto& each) { return each.second; }),
                        [&](const AuditFinding& each) {
                            return !each.is_warning ||
                                   !findings_.contains({each.path, each.kind, false});
                        });
    }

private:
    struct Outcome {
        Binaries loaded;
        AuditFindings findings;

        void add(FindingKind kind, const Binary& binary, bool is_warning, std::string lacks) {
            if (findings.empty() || findings.back().kind != kind ||
                findings.back().path != binary.path()) {
                findings.push_back({.kind = kind, .path = binary.path(), .is_warning = true});
            }
            findings.back().lacks.push_back(std::move(lacks));
            findings.back().is_warning = findings.back().is_warning && is_warning;
        }
    };

    /// Variants are told by needing different versions of one library.
    [[nodiscard]] bool has_variant(const Binary& binary) const {
        const auto family = families_.find(
            {binary.path().parent(), without_digits(lasting_name(binary.path().name()))});
        const Strings& own = binary.elf().needed;
        const auto is_other_version = [&](const std::string& name) {
            return !contains(own, name) && contains(own, without_digits(name), without_digits);
        };
        return family != families_.end() &&
               std::ranges::any_of(family->second, [&](const Binary* each) {
                   return std::ranges::any_of(each->elf().needed, is_other_version);
               });
    }

    Outcome load(const Binary& root, Role role, LoadedProcess process) {
        const bool has_program = !process.objects.empty() &&
                                 !is_library_name(process.objects.front().binary->path().name());
        const std::vector<std::size_t> closure = process.closure_of(loader_->load(root, process));
        Outcome outcome;
        for (const std::size_t number : closure) {
            outcome.loaded.push_back(process.objects[number].binary);
            add_missing_libraries(process.objects[number], role, outcome);
        }
        // Symbols take far more reading, and are of no account until all libraries are there.
        const auto is_sound = [](const Binary* each) { return each->flaw().empty(); };
        if (!outcome.findings.empty() || !std::ranges::all_of(outcome.loaded, is_sound) ||
            (role != Role::Module && std::ranges::none_of(outcome.loaded, [](const Binary* each) {
                 return is_gpu_software(*each);
             }))) {
            return outcome;
        }
        for (const std::size_t number : closure) {
            add_missing_versions(process.objects[number], role, process, outcome);
        }
        for (auto each = outcome.loaded.begin();
             each != outcome.loaded.end() && !has_lost_versions(outcome); ++each) {
            add_missing_symbols(**each, role, process, has_program, outcome);
        }
        return outcome;
    }

    static bool has_lost_versions(const Outcome& outcome) {
        return contains(outcome.findings, FindingKind::MissingVersion, &AuditFinding::kind);
    }

    static void add_missing_libraries(const LoadedObject& object, Role role, Outcome& outcome) {
        for (std::size_t i = 0; i < object.needed.size(); ++i) {
            if (const std::string& name = object.binary->elf().needed[i]; !object.needed[i]) {
                outcome.add(FindingKind::MissingLibrary, *object.binary,
                            role == Role::Variant || is_optional_library(name) ||
                                (role == Role::PlugIn && !is_gpu_library(name)),
                            name);
            }
        }
    }

    static void add_missing_versions(const LoadedObject& object, Role role,
                                     const LoadedProcess& process, Outcome& outcome) {
        for (const auto& [library, version] : object.binary->symbols().needed_versions()) {
            const auto number = process.by_name.find(library);
            const Binary* found =
                number == process.by_name.end() ? nullptr : process.objects[number->second].binary;
            if (found != nullptr && !found->symbols().has_version(version)) {
                outcome.add(FindingKind::MissingVersion, *object.binary, role == Role::Variant,
                            fmt::format("{} of {}", version, library));
                outcome.findings.back().remark = "the loader would take " + found->path().str();
            }
        }
    }

    void add_missing_symbols(const Binary& binary, Role role, const LoadedProcess& process,
                             bool has_python, Outcome& outcome) {
        const Binaries scope = transformed(process.objects, &LoadedObject::binary);
        if (const auto known = suppliers_.find(&binary);
            known != suppliers_.end() &&
            std::ranges::all_of(known->second,
                                [&](const Binary* each) { return contains(scope, each); })) {
            return;
        }
        std::set<const Binary*> suppliers;
        bool is_whole = true;
        for (const ElfSymbols::Import& symbol : binary.symbols().imports()) {
            const auto defines = [&](const Binary* each) {
                return each->symbols().defines(symbol);
            };
            if (const auto supplier = std::ranges::find_if(scope, defines);
                supplier != scope.end()) {
                suppliers.insert(*supplier);
                continue;
            }
            is_whole = false;
            if (has_python || (!symbol.name.starts_with("Py") && !symbol.name.starts_with("_Py"))) {
                outcome.add(
                    FindingKind::MissingSymbol, binary,
                    role == Role::Variant || (role == Role::PlugIn && symbol.version.empty() &&
                                              !is_gpu_symbol(symbol.name)),
                    demangled(symbol.name) + (symbol.version.empty() ? "" : "@" + symbol.version));
            }
        }
        if (is_whole) {
            suppliers_[&binary] = std::move(suppliers);
        }
    }

    const Loader* loader_;
    PythonProcesses pythons_;
    /// The libraries of a directory whose names differ only in their numbers.
    std::map<std::pair<ImagePath, std::string>, Binaries> families_;
    std::set<const Binary*> judged_;
    /// A binary lacks no symbol in any process that has these.
    std::map<const Binary*, std::set<const Binary*>> suppliers_;
    std::map<std::tuple<ImagePath, FindingKind, bool>, AuditFinding> findings_;
};

}  // namespace

bool is_gpu_software(const Binary& binary) {
    return binary.has_gpu_code() || is_gpu_library(binary.path().name()) ||
           std::ranges::any_of(binary.elf().needed, is_gpu_library);
}

void check_linking(const Binaries& binaries, const Inventory& image, const Loader& loader,
                   const std::string& search_path, AuditFindings& findings) {
    LinkCheck check(image, loader, search_path);
    std::set<std::string> needed;
    for (const Binary* each : binaries) {
        needed.insert(each->elf().needed.begin(), each->elf().needed.end());
    }
    // What nothing needs comes first, since a library may rely on the one that loads it.
    std::multimap<std::pair<bool, Role>, const Binary*> roots;
    for (const Binary* each : binaries) {
        if (is_library_name(each->path().name()) && each->elf().machine != 0) {
            const Role role = check.role_of(*each);
            const bool is_needed = needed.contains(each->elf().soname) ||
                                   needed.contains(std::string(each->path().name()));
            roots.emplace(std::pair(is_needed && role != Role::Module, role), each);
        }
    }
    for (const auto& [order, root] : roots) {
        check.check(*root, order.second);
    }
    append(findings, check.findings());
}

}  // namespace graft
