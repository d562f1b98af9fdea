#pragma once

#include <map>

#include "audit/formats/file_part.hpp"
#include "audit/formats/gpu_target.hpp"
#include "support/types.hpp"

// With kpack, a binary has no GPU code of its own, and names archives that have it.
namespace graft {

/// The section `.rocm_kpack_ref`.
struct KpackReference {
    /// The binary's name in the archives.
    std::string name;
    /// The archives' paths start at the binary's directory, and may have `@GFXARCH@` in them.
    Strings archives;

    static KpackReference read(const FilePart& section);
};

/// The targets of each bundle in an archive. A key is a binary's name, "#" and the bundle's number.
using KpackContents = std::map<std::string, GpuTargets>;

KpackContents read_kpack(const FilePart& archive);

}  // namespace graft
