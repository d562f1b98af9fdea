#pragma once

#include <mutex>

#include "audit/formats/elf_symbols.hpp"
#include "audit/formats/kpack.hpp"
#include "layers/files/image_path.hpp"

namespace graft {

/// A file that may be a program or a library. Each part is read when it is first asked for, from
/// any thread. A part that is malformed counts as empty, and sets `flaw`.
class Binary : NonMovable {
public:
    Binary(ImagePath path, FilePart file) : path_(std::move(path)), file_(std::move(file)) {}

    /// The path has no link in it.
    [[nodiscard]] const ImagePath& path() const { return path_; }
    [[nodiscard]] std::uint64_t size() const { return file_.size(); }

    /// The outline is empty, with a `machine` of 0, unless the file can be loaded.
    [[nodiscard]] const ElfFile& elf() const;
    [[nodiscard]] const ElfSymbols& symbols() const;
    [[nodiscard]] bool has_section(std::string_view name) const {
        return elf().sections.contains(name);
    }
    [[nodiscard]] bool has_gpu_code() const;
    /// The targets of each bundle that is in the file itself.
    [[nodiscard]] const std::vector<GpuTargets>& bundles() const;
    [[nodiscard]] const std::optional<KpackReference>& kpack() const;
    /// The targets whose full names are among the file's constants, as they are in a compiler.
    [[nodiscard]] const GpuTargets& named_targets() const;

    /// What is wrong with the parts that have been read so far, or "".
    [[nodiscard]] std::string flaw() const;

private:
    template <typename Value>
    const Value& once(std::optional<Value>& kept, std::string_view part, const auto& read) const;
    [[nodiscard]] ElfFile read_outline() const;

    ImagePath path_;
    FilePart file_;
    mutable std::recursive_mutex mutex_;
    mutable std::string flaw_;
    mutable std::optional<ElfFile> elf_;
    mutable std::optional<ElfSymbols> symbols_;
    mutable std::optional<std::vector<GpuTargets>> bundles_;
    mutable std::optional<std::optional<KpackReference>> kpack_;
    mutable std::optional<GpuTargets> named_targets_;
};

}  // namespace graft
