#pragma once

#include <string>

// dlopen, dlsym and dlerror, in the versions that every glibc has.
namespace graft::smoke {

void* open_library(const std::string& path);
void* find_symbol(void* library, const char* name);
std::string loader_error();

}  // namespace graft::smoke
