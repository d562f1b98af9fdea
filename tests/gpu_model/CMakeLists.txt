# It needs none of ROCm's headers, so it is built and linted everywhere. Only scripts/soak runs it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpu-model MODULE ${sources})
set_target_properties(gpu-model PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(gpu-model PRIVATE cpu-kernels)
target_compile_options(gpu-model PRIVATE -fno-sanitize=all -fno-strict-aliasing)
target_link_options(gpu-model PRIVATE -fno-sanitize=all)
