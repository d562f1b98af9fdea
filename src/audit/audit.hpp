#pragma once

#include "audit/finding.hpp"
#include "audit/formats/gpu_target.hpp"
#include "recipe/checks/suite.hpp"
#include "store/workspace.hpp"

namespace graft {

struct AuditRequest {
    AuditSettings settings;
    /// Variables on top of the image's, as a check has them.
    EnvList env;
    /// If set, only what the image's later layers have added or broken counts.
    std::optional<Image> base;
    /// The format of the unpacked layers that may be read.
    std::optional<TreeFormat> trees;
};

struct AuditReport {
    /// If false, nothing else was looked at.
    bool has_rocm = false;
    std::size_t examined = 0;
    AuditFindings findings;
    AuditFindings warnings;
    /// The architectures of each package that was looked at.
    std::map<std::string, GpuTargets> packages;
    /// The repositories whose indexes were taken on trust.
    Strings trusted_indexes;

    [[nodiscard]] std::string summary() const;
    [[nodiscard]] bool passed() const { return findings.empty(); }
    /// The findings and then the warnings, each with the step that brought its file.
    [[nodiscard]] std::string str() const;
};

/// Says from an image's files alone whether its GPU software can work.
AuditReport audit_image(const Image& image, const AuditRequest& request, Workspace& workspace);

void to_json(nlohmann::json& json, const AuditReport& report);

}  // namespace graft
