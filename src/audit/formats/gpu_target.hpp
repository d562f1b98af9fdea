#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace graft {

/// A GPU, or what code was compiled for, such as "gfx942:xnack-" or "gfx9-4-generic".
struct GpuTarget {
    std::string processor;
    /// Code that leaves a feature unset runs with it on or off.
    std::optional<bool> sramecc;
    std::optional<bool> xnack;

    /// Also takes features as files' names spell them, as in "gfx90a-xnack+".
    static GpuTarget parse(std::string_view text);
    /// Finds a target in a file's name or path.
    static std::optional<GpuTarget> named_in(std::string_view text);

    [[nodiscard]] std::string str() const;
    [[nodiscard]] bool is_generic() const { return processor.ends_with("-generic"); }
    /// Lists the members of a generic target, and none for code that is made for any GPU.
    [[nodiscard]] std::vector<std::string> processors() const;
    /// Whether HIP would load this code on the GPU. A feature that `gpu` leaves unset is as the
    /// driver has it by default: SRAM ECC is on, and XNACK is off.
    [[nodiscard]] bool runs_on(const GpuTarget& gpu) const;

    auto operator<=>(const GpuTarget&) const = default;
};

using GpuTargets = std::set<GpuTarget>;

bool has_code_for(const GpuTargets& code, const GpuTarget& gpu);
/// Lists targets for people, or says "none".
std::string list_targets(const GpuTargets& targets);

}  // namespace graft
