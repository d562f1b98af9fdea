#pragma once

#include "audit/finding.hpp"
#include "audit/inventory.hpp"
#include "registry/image_config.hpp"

namespace graft {

/// The architectures that one file can serve.
struct GpuCode {
    /// `Architecture` for a fat binary, `KernelFiles` or `Compiler`.
    AuditFinding::Kind kind = AuditFinding::Kind::Architecture;
    ImagePath path;
    /// The runtime chooses code for each bundle by itself. The other kinds have just one.
    std::vector<GpuTargets> bundles;
    std::string package;

    [[nodiscard]] GpuTargets targets() const;
    /// The package, or for a file that is in none its directory.
    [[nodiscard]] std::string owner() const {
        return package.empty() ? path.parent().str() : package;
    }
};

/// Reads the GPU code of the fat binaries among `binaries`, also from kpack archives. An archive
/// that cannot be read is added to `findings`.
std::vector<GpuCode> fat_binaries_among(const Binaries& binaries, const Inventory& image,
                                        const EnvList& env, AuditFindings& findings);

/// Fills in the packages.
std::vector<GpuCode> with_packages(std::vector<GpuCode> code, const Inventory& image);

/// Goes by the names of the Tensile files of each rocBLAS and hipBLASLt.
std::vector<GpuCode> kernel_files_in(const Inventory& image, const EnvList& env);

/// Gives what each comgr among `binaries` can compile for at run time, and what hipcc has device
/// libraries for.
std::vector<GpuCode> compilers_in(const Binaries& binaries, const Inventory& image);

}  // namespace graft
