#pragma once

#include <type_traits>

#include "smoke/old_glibc.hpp"
#include "smoke/report.hpp"

namespace graft::smoke {

/// Loads a library and fills in `calls` from it, or ends the worker with `NoRuntime`.
template <typename Calls>
void bind(Calls& calls, const std::string& path, bool is_hip, Findings& findings) {
    findings.activity.set("loading " + path);
    void* library = open_library(path);
    if (library == nullptr) {
        findings.fail(Verdict::NoRuntime, "cannot load " + path + ": " + loader_error());
    }
    calls.for_each([&](auto& call, const char* hip_name, const char* cuda_name) {
        const char* name = is_hip ? hip_name : cuda_name;
        call =
            reinterpret_cast<std::remove_reference_t<decltype(call)>>(find_symbol(library, name));
        if (call == nullptr) {
            findings.fail(Verdict::NoRuntime, path + " has no " + name);
        }
    });
}

}  // namespace graft::smoke
