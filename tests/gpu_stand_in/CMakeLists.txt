add_library(gpu-stand-in MODULE runtime.cpp)
set_target_properties(gpu-stand-in PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
# The kernels are included as a system header, since they are no C++ that a linter should judge.
target_include_directories(gpu-stand-in SYSTEM PRIVATE "${PROJECT_SOURCE_DIR}/src/smoke" "${PROJECT_BINARY_DIR}/src/smoke")
target_compile_options(gpu-stand-in PRIVATE -fno-sanitize=all -fno-strict-aliasing)
target_link_options(gpu-stand-in PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc)
