#include "smoke/locate.hpp"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace graft::smoke {
namespace {

using Strings = std::vector<std::string>;

constexpr const char* kAmdDevice = "/dev/kfd";
constexpr const char* kNvidiaDevice = "/dev/nvidiactl";

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

Strings directories_in(const char* name) {
    Strings directories;
    const std::string list = variable(name);
    for (std::size_t start = 0; start < list.size();) {
        const std::size_t end = std::min(list.find(':', start), list.size());
        if (end > start) {
            directories.push_back(list.substr(start, end - start));
        }
        start = end + 1;
    }
    return directories;
}

std::string parent_of(const std::string& path) {
    return path.substr(0, path.rfind('/'));
}

/// Where the first Python on the PATH installs to; empty if there is none.
std::string python_prefix() {
    for (const std::string& bin : directories_in("PATH")) {
        if (!matching(bin + "/python{,3}").empty()) {
            const std::string prefix = parent_of(bin.substr(0, bin.find_last_not_of('/') + 1));
            return prefix.empty() || prefix == "/usr" ? "/usr/local" : prefix;
        }
    }
    return {};
}

/// Globs for directories: those in the image's Python, then `installed`, then the loader's.
Strings places(const Strings& in_python, const char* home_variable, const Strings& installed) {
    Strings all;
    const std::string prefix = python_prefix();
    for (const std::string& package : prefix.empty() ? Strings() : in_python) {
        all.push_back(
            std::string(prefix).append("/lib/python3*/{site,dist}-packages/").append(package));
    }
    for (const std::string& home : directories_in(home_variable)) {
        all.push_back(home + "/lib{,64}");
    }
    for (const Strings& more :
         {installed, directories_in("LD_LIBRARY_PATH"),
          Strings{"/usr/local/lib", "/usr/lib/*-linux-gnu", "/usr/lib{,64}"}}) {
        all.insert(all.end(), more.begin(), more.end());
    }
    return all;
}

std::string find_library(const Strings& directories, const std::string& name) {
    for (const std::string& directory : directories) {
        // The link without a version may be absent, and torch's copy has no other name.
        for (const char* version : {".so.[0-9]{,[0-9]}", ".so"}) {
            if (const Strings found =
                    matching(std::string(directory).append("/").append(name).append(version));
                !found.empty()) {
                return found.front();
            }
        }
    }
    return {};
}

/// A library that comes with another HIP runtime is passed over, since it would bring that along.
std::string find_companion(const std::string& runtime, const Strings& searched,
                           const std::string& name) {
    const std::string home = parent_of(runtime);
    Strings directories{home};
    if (home.ends_with("/_rocm_sdk_core/lib")) {
        directories.push_back(parent_of(parent_of(home)) + "/_rocm_sdk_libraries*/lib");
    }
    for (const std::string& pattern : searched) {
        for (const std::string& directory : matching(pattern)) {
            if (find_library({directory}, "libamdhip64").empty()) {
                directories.push_back(directory);
            }
        }
    }
    return find_library(directories, name);
}

Libraries locate_hip(const std::string& directory) {
    const Strings searched = directory.empty()
                                 ? places({"torch/lib", "_rocm_sdk_core/lib"}, "ROCM_PATH",
                                          {"/opt/rocm/lib", "/opt/rocm-*/lib"})
                                 : Strings{directory};
    const std::string runtime = find_library(searched, "libamdhip64");
    if (runtime.empty()) {
        return {};
    }
    const std::string compiler = find_library({parent_of(runtime)}, "libhiprtc");
    return {.api = "hip",
            .runtime = runtime,
            .compiler = compiler.empty() ? runtime : compiler,  // as in HIP 5.2
            .back_end = find_library({parent_of(runtime)}, "libamd_comgr"),
            .rocblas = find_companion(runtime, searched, "librocblas"),
            .hipblaslt = find_companion(runtime, searched, "libhipblaslt")};
}

Libraries locate_cuda(const std::string& directory) {
    const std::string compiler = find_library(
        directory.empty()
            ? places({"nvidia/*/lib", "torch/lib"}, "CUDA_HOME", {"/usr/local/cuda/lib64"})
            : Strings{directory},
        "libnvrtc");
    // The driver is the host's, and comes with the devices.
    return compiler.empty()
               ? Libraries()
               : Libraries{.api = "cuda", .runtime = "libcuda.so.1", .compiler = compiler};
}

bool exists(const char* path) {
    return access(path, F_OK) == 0;
}

bool may_open(const std::string& path) {
    return access(path.c_str(), R_OK | W_OK) == 0;
}

}  // namespace

Strings matching(const std::string& pattern) {
    glob_t found{};
    glob(pattern.c_str(), GLOB_BRACE | GLOB_NOSORT, nullptr, &found);
    const std::span<char*> names(found.gl_pathv, found.gl_pathc);
    Strings paths(names.begin(), names.end());
    globfree(&found);
    std::ranges::sort(paths, [](const std::string& a, const std::string& b) {
        return strverscmp(a.c_str(), b.c_str()) > 0;
    });
    return paths;
}

Libraries locate_libraries(const std::string& directory, const std::string& api) {
    const bool is_cuda = api.empty() ? !exists(kAmdDevice) && exists(kNvidiaDevice) : api == "cuda";
    return is_cuda ? locate_cuda(directory) : locate_hip(directory);
}

void restart_with_search_path(const Libraries& libraries, char** argv) {
    const std::string directory = parent_of(libraries.compiler);
    const Strings searched = directories_in("LD_LIBRARY_PATH");
    if (libraries.api.empty() || directory.find(':') != std::string::npos ||
        (!searched.empty() && searched.front() == directory)) {
        return;
    }
    const std::string rest = searched.empty() ? "" : ":" + variable("LD_LIBRARY_PATH");
    setenv("LD_LIBRARY_PATH", (directory + ":" + directory + "/rocm_sysdeps/lib" + rest).c_str(),
           1);
    execv("/proc/self/exe", argv);  // on failure, the libraries may be found all the same
}

void judge_device_files(Findings& findings) {
    const bool is_amd = exists(kAmdDevice);
    const std::string control = is_amd ? kAmdDevice : kNvidiaDevice;
    const Strings cards = matching(is_amd ? "/dev/dri/renderD*" : "/dev/nvidia[0-9]*");
    if (!exists(control.c_str()) || cards.empty()) {
        findings.judge(Verdict::NoGpu,
                       "there is neither /dev/kfd with a render node, nor an NVIDIA device");
    } else if (!may_open(control) || std::ranges::none_of(cards, may_open)) {
        findings.judge(Verdict::NoPermission,
                       "this user may not open " + (may_open(control) ? cards.back() : control));
    }
}

}  // namespace graft::smoke
