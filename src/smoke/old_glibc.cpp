// This file lets a program built on a new system start on glibc 2.31 with no libstdc++. A test runs
// the program on an even older glibc, and so finds any new call that needs a line here.

#include "smoke/old_glibc.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <string>

// NOLINTBEGIN: these names and signatures are the C and C++ libraries' own.

// glibc 2.34 gave these new versions when it moved them. The old ones are still there.
#if defined(__x86_64__)
#define GRAFT_OLD_VERSION(name) __asm__(".symver old_" #name "," #name "@GLIBC_2.2.5")
#else
#define GRAFT_OLD_VERSION(name) __asm__(".symver old_" #name "," #name "@GLIBC_2.17")
#endif
GRAFT_OLD_VERSION(dlopen);
GRAFT_OLD_VERSION(dlsym);
GRAFT_OLD_VERSION(dlerror);
GRAFT_OLD_VERSION(__libc_start_main);

extern "C" {
void* old_dlopen(const char* path, int flags);
void* old_dlsym(void* library, const char* name);
char* old_dlerror();
int old___libc_start_main(void*, int, char**, void*, void*, void*, void*);

// The old start-up function runs no constructors, so no global of this program may need one.
int __wrap___libc_start_main(void* main, int argc, char** argv, void* init, void* fini,
                             void* loader_fini, void* stack_end) {
    return old___libc_start_main(main, argc, argv, init, fini, loader_fini, stack_end);
}
}

void* operator new(std::size_t size) {
    void* memory = std::malloc(size);
    return memory != nullptr ? memory : (std::abort(), memory);
}
void operator delete(void* memory) noexcept {
    std::free(memory);
}
void operator delete(void* memory, std::size_t) noexcept {
    std::free(memory);
}

namespace std {
void __throw_bad_alloc() {
    abort();
}
void __throw_bad_array_new_length() {
    abort();
}
void __throw_length_error(const char*) {
    abort();
}
void __throw_logic_error(const char*) {
    abort();
}
void __throw_out_of_range_fmt(const char*, ...) {
    abort();
}
}  // namespace std

template class std::allocator<char>;
template class std::basic_string<char>;
// NOLINTEND

namespace graft::smoke {

void* open_library(const std::string& path) {
    return old_dlopen(path.c_str(), RTLD_LAZY);
}

void* find_symbol(void* library, const char* name) {
    return old_dlsym(library, name);
}

std::string loader_error() {
    const char* text = old_dlerror();
    return text != nullptr ? text : "";
}

}  // namespace graft::smoke
