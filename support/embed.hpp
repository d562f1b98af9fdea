#pragma once

#include <cstdint>
#include <string_view>

/// Defines `std::string_view NAME()`, which gives the bytes of the file that the CMake function
/// `graft_embed` names. The assembler includes it, which compilers cannot do before C++26.
#define GRAFT_EMBED(NAME)                                                                 \
    __asm__(".pushsection .rodata\n" #NAME "_bytes: .incbin \"" GRAFT_EMBEDDED            \
            "\"\n1: .balign 8\n" #NAME "_size: .quad 1b - " #NAME "_bytes\n.popsection"); \
    extern "C" [[gnu::visibility("hidden")]] const char NAME##_bytes;                     \
    extern "C" [[gnu::visibility("hidden")]] const std::uint64_t NAME##_size;             \
    inline std::string_view NAME() {                                                      \
        return {&NAME##_bytes, NAME##_size};                                              \
    }
