add_library(disk-trap MODULE disk_trap.cpp)
set_target_properties(disk-trap PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_compile_options(disk-trap PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(disk-trap PRIVATE -fno-sanitize=all)
