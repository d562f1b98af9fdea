#pragma once

#include "audit/linking/loader.hpp"

namespace graft {

/// Whether the binary has GPU code, or is or needs a library of ROCm's or torch's.
bool is_gpu_software(const Binary& binary);

/// Loads each of the libraries among `binaries` on paper, and adds the libraries, versions and
/// symbols that would be missing. A plug-in that may be meant to stay unloaded gives a warning.
void check_linking(const Binaries& binaries, const Inventory& image, const Loader& loader,
                   const std::string& search_path, AuditFindings& findings);

}  // namespace graft
