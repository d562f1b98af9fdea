add_library(cpu-kernels STATIC cpu_kernels.cpp cpu_product.cpp)
set_target_properties(cpu-kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(cpu-kernels INTERFACE ..)
# The kernels are included as a system header, since they are no C++ that a linter should judge.
target_include_directories(cpu-kernels SYSTEM PUBLIC "${PROJECT_SOURCE_DIR}/src/smoke" "${PROJECT_BINARY_DIR}/src/smoke")

add_library(gpu-stand-in SHARED runtime.cpp)
target_link_libraries(gpu-stand-in PRIVATE cpu-kernels)
# As with the real ones, the libraries find the runtime by its soname.
set_target_properties(gpu-stand-in PROPERTIES NO_SONAME ON)
target_link_options(gpu-stand-in PRIVATE LINKER:-soname,libamdhip64.so.6)

add_library(blas-stand-in MODULE blas.cpp)
target_link_libraries(blas-stand-in PRIVATE cpu-kernels gpu-stand-in)

foreach(target cpu-kernels gpu-stand-in blas-stand-in)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
    target_compile_options(${target} PRIVATE -fno-sanitize=all -fno-strict-aliasing)
    target_link_options(${target} PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc)
endforeach()
