#pragma once

#include "report/diff/image_diff.hpp"
#include "store/image_files.hpp"

namespace graft {

/// Compares the GPU architectures of the files that differ, by package. Where a package still has
/// the same ones, a file of it that does not is named. Nothing is read unless an image has ROCm.
std::vector<ValueChange> architecture_changes(const ImageFiles& before, const ImageFiles& after,
                                              const std::vector<FileChange>& files,
                                              Workspace& workspace);

}  // namespace graft
