#include "audit/binary.hpp"

#include "audit/formats/offload_bundles.hpp"
#include "audit/library_names.hpp"
#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::string_view kFatSection = ".hip_fatbin";
constexpr std::string_view kKpackSection = ".rocm_kpack_ref";

/// A file such as libc.so is text that only the linker reads.
bool is_linker_script(const FilePart& file) {
    const std::string start = file.first(4 * kKiB);
    return !contains(start, '\0') && (contains(start, "GROUP") || contains(start, "INPUT"));
}

GpuTargets targets_named_in(const FilePart& constants) {
    constexpr std::string_view kTriple = "amdgcn-amd-amdhsa--gfx";
    constexpr std::size_t kLongestName = 64;
    GpuTargets targets;
    for (std::uint64_t offset = 0; offset < constants.size(); offset += kMiB) {
        const std::string text = constants.from(offset).first(kMiB + kLongestName);
        for (auto at = text.find(kTriple); at < kMiB; at = text.find(kTriple, at + 1)) {
            if (const auto target =
                    GpuTarget::named_in(cut(text.substr(at, kLongestName), {"\0", 1}).before);
                target && !target->is_generic()) {
                targets.insert({.processor = target->processor});
            }
        }
    }
    return targets;
}

}  // namespace

template <typename Value>
const Value& Binary::once(std::optional<Value>& kept, std::string_view part,
                          const auto& read) const {
    const std::scoped_lock lock(mutex_);
    try {
        return kept ? *kept : kept.emplace(read());
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::BadInput) {
            throw;
        }
        flaw_ = flaw_.empty() ? fmt::format("{}{}", part, error.what()) : flaw_;
        return kept.emplace();
    }
}

ElfFile Binary::read_outline() const {
    const bool is_library = is_library_name(path_.name());
    if (!ElfFile::has_magic(file_)) {
        if (is_library && !is_linker_script(file_)) {
            throw Error::bad_input("it is named as a library, and is {}",
                                   size() == 0 ? "empty" : "no ELF file");
        }
        return {};
    }
    ElfFile elf = ElfFile::read(file_).value_or(ElfFile());
    if (is_library && elf.machine != 0 && elf.sections.empty()) {
        throw Error::bad_input("it has no table of sections, so graft cannot look into it");
    }
    return elf;
}

const ElfFile& Binary::elf() const {
    return once(elf_, "", [&] { return read_outline(); });
}

const ElfSymbols& Binary::symbols() const {
    return once(symbols_, "its symbols: ", [&] { return ElfSymbols(elf(), file_); });
}

bool Binary::has_gpu_code() const {
    return has_section(kFatSection) || has_section(kKpackSection);
}

const std::vector<GpuTargets>& Binary::bundles() const {
    return once(bundles_, "its GPU code: ", [&] {
        return has_section(kKpackSection) ? std::vector<GpuTargets>()
                                          : read_offload_bundles(elf().section(kFatSection, file_));
    });
}

const std::optional<KpackReference>& Binary::kpack() const {
    return once(kpack_, "its kpack reference: ", [&] {
        return has_section(kKpackSection)
                   ? std::optional(KpackReference::read(elf().section(kKpackSection, file_)))
                   : std::nullopt;
    });
}

const GpuTargets& Binary::named_targets() const {
    return once(named_targets_, "its constants: ", [&] {
        GpuTargets targets = targets_named_in(elf().section(".rodata", file_));
        if (targets.empty()) {
            throw Error::bad_input(
                "they name no architecture, so graft cannot tell which ones it knows");
        }
        return targets;
    });
}

std::string Binary::flaw() const {
    const std::scoped_lock lock(mutex_);
    return flaw_;
}

}  // namespace graft
