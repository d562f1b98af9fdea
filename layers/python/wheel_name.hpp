#pragma once

#include <string>

#include "layers/python/environment.hpp"

namespace graft {

/// `project-version[-build]-python-abi-platform.whl`. Each tag may be a set, joined by dots.
struct WheelName {
    std::string file_name;
    std::string project;
    std::string python_tags;
    std::string abi_tags;
    std::string platform_tags;

    static WheelName parse(const std::string& file_name);
};

/// Throws unless the image's interpreter supports one of the wheel's tags.
void require_fitting_tags(const WheelName& wheel, const PythonEnvironment& python,
                          const MergedView& files);

}  // namespace graft
