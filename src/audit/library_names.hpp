#pragma once

#include "layers/files/image_path.hpp"

// What the names of an image's binaries say about them.
namespace graft {

/// Whether the name is such as "a.so" or "liba.so.1.2".
bool is_library_name(std::string_view name);

/// The part of a file's name that lasts from one version to the next: "liba" for "liba.so.1" or
/// "liba-0123abcd.so", and "a" for "a.cpython-312-x86_64-linux-gnu.so".
std::string lasting_name(std::string_view name);

/// The same with the two directories above it, less their numbers. Two files with one lasting path
/// are versions of each other, even if one is in a source tree and the other from its wheel.
std::string lasting_path(const ImagePath& path);

bool is_hip_runtime(std::string_view name);
bool is_rocm_library(std::string_view name);
bool is_torch_library(std::string_view name);

/// Gives the `site-packages` or `dist-packages` that the path is in, or else the root.
ImagePath site_directory_of(const ImagePath& path);

}  // namespace graft
