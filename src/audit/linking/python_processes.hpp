#pragma once

#include "audit/linking/loader.hpp"

namespace graft {

/// The processes into which an image's Pythons would load a binary.
class PythonProcesses {
public:
    PythonProcesses(const Inventory& image, const Loader& loader, std::string search_path);

    /// Has the interpreter and what that needs. It is empty if the image has no interpreter.
    const LoadedProcess& bare(const Binary& binary);
    /// The same after `import torch`, which also loads the libraries of ROCm's and NVIDIA's wheels.
    const LoadedProcess& with_torch(const Binary& binary);

    /// Whether the name is that of an extension module for a Python other than the one beside it.
    [[nodiscard]] bool is_for_another_python(const Binary& binary) const;

private:
    [[nodiscard]] const Binary* interpreter_for(const Binary& binary) const;
    [[nodiscard]] ImagePath torch_for(const Binary& binary) const;

    const Inventory* image_;
    const Loader* loader_;
    std::string search_path_;
    /// Each `torch/lib` of the image.
    std::set<ImagePath> torches_;
    /// The key is the interpreter, and torch's directory or else the root.
    std::map<std::pair<const Binary*, ImagePath>, LoadedProcess> processes_;
};

}  // namespace graft
