#include "audit/formats/gpu_target.hpp"

#include <array>

#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// HIP compiles this code for whichever GPU it finds.
constexpr std::string_view kPortableCode = "amdgcnspirv";

/// The families are those of the "Generic Processors" table in LLVM's guide to AMDGPU.
constexpr auto kGenericFamilies = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"},
    {"gfx9-4-generic", "gfx942 gfx950"},
    {"gfx10-1-generic", "gfx1010 gfx1011 gfx1012 gfx1013"},
    {"gfx10-3-generic", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"},
    {"gfx11-generic", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"},
    {"gfx12-generic", "gfx1200 gfx1201"},
});

std::string_view generic_processor_of(std::string_view processor) {
    for (const auto& [generic, members] : kGenericFamilies) {
        if (contains(split(members, ' '), processor)) {
            return generic;
        }
    }
    return processor;
}

std::optional<bool> feature_in(std::string_view text, std::string_view name) {
    const Cut parts = cut(text, name);
    return parts.found ? std::optional(parts.after.starts_with('+')) : std::nullopt;
}

}  // namespace

GpuTarget GpuTarget::parse(std::string_view text) {
    return {.processor =
                std::string(cut(cut(cut(text, ":").before, "-sramecc").before, "-xnack").before),
            .sramecc = feature_in(text, "sramecc"),
            .xnack = feature_in(text, "xnack")};
}

std::optional<GpuTarget> GpuTarget::named_in(std::string_view text) {
    static const Pattern target(
        R"((gfx(?:\d+(?:-\d+)?-generic|\d[0-9a-f]{2,3})(?:[:-](?:sramecc|xnack)[+-])*))");
    const auto found = target.last_match(text);
    return found ? std::optional(parse(*found)) : std::nullopt;
}

std::string GpuTarget::str() const {
    std::string text = processor;
    for (const auto& [name, is_on] : {std::pair(":sramecc", sramecc), std::pair(":xnack", xnack)}) {
        if (is_on) {
            text.append(name) += *is_on ? '+' : '-';
        }
    }
    return text;
}

Strings GpuTarget::processors() const {
    for (const auto& [generic, members] : kGenericFamilies) {
        if (generic == processor) {
            return split_fields(members);
        }
    }
    return is_generic() || processor == kPortableCode ? Strings() : Strings{processor};
}

bool GpuTarget::runs_on(const GpuTarget& gpu) const {
    return is_one_of(processor,
                     {gpu.processor, generic_processor_of(gpu.processor), kPortableCode}) &&
           (!sramecc || sramecc == gpu.sramecc.value_or(true)) &&
           (!xnack || xnack == gpu.xnack.value_or(false));
}

bool has_code_for(const GpuTargets& code, const GpuTarget& gpu) {
    return std::ranges::any_of(code, [&](const GpuTarget& each) { return each.runs_on(gpu); });
}

std::string list_targets(const GpuTargets& targets) {
    return targets.empty() ? "none" : join(transformed(targets, &GpuTarget::str), " ");
}

}  // namespace graft
