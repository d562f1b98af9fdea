"""Holds the calls that graft-smoke declares for itself against ROCm's own headers."""

import re
import subprocess

from helpers.graft import REPOSITORY

PRELUDE = """
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <type_traits>
#include "smoke/api.hpp"
using namespace graft::smoke;

// Two types are passed alike if they have one size, and are both pointers to alike things, or neither.
template <typename A, typename B> constexpr bool alike() {
    if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>) {
        using To = std::remove_cv_t<std::remove_pointer_t<A>>;
        if constexpr (std::is_void_v<To>) return true;
        else return alike<To, std::remove_cv_t<std::remove_pointer_t<B>>>();
    } else {
        return sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B> &&
               std::is_floating_point_v<A> == std::is_floating_point_v<B>;
    }
}
template <typename R, typename... A, typename S, typename... B> constexpr bool same(R (*)(A...), S (*)(B...)) {
    return alike<R, S>() && (alike<A, B>() && ...);
}
static_assert(kPathIsOpen == hipErrorPeerAccessAlreadyEnabled);
static_assert(kNoDevice == hipErrorNoDevice && sizeof(hipDeviceProp_t) <= HipCalls::kLargestProperties);
#if HIP_VERSION_MAJOR < 6
static_assert(offsetof(hipDeviceProp_t, gcnArchName) == HipCalls::kArchitectureOffset);
#else
#include <hip/hip_deprecated.h>
static_assert(offsetof(hipDeviceProp_tR0000, gcnArchName) == HipCalls::kArchitectureOffset);
#endif
"""


def same_calls(header):
    """An assertion for each of ROCm's calls that a header of src/smoke binds."""
    text = (REPOSITORY / "src/smoke" / header).read_text()
    assertions = [
        f"static_assert(same(decltype({struct}::{call}){{}}, &{name}));"
        for struct, body in re.findall(r"struct (\w+) \{(.*?)\n\};", text, re.S)
        for call, name in re.findall(r'visit\((\w+), "((?:hip|roc)\w+)"', body)
    ]
    assert len(assertions) == text.count('"hip') + text.count('"roc') > 0
    return "\n".join(assertions)


def complaints(source, flags):
    """What the compiler says against `source`."""
    command = ["g++", "-std=c++20", "-fsyntax-only", "-w", f"-I{REPOSITORY}/src", *flags, "-xc++", "-"]
    result = subprocess.run(command, input=PRELUDE + source, capture_output=True, text=True)
    assert (result.returncode == 0) == (result.stderr == "")
    return result.stderr
