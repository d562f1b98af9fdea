# The targets are compiled in every build, so that they cannot fall behind.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(graft_fuzz_targets OBJECT ${sources})
graft_compile_in_batches(graft_fuzz_targets)
target_link_libraries(graft_fuzz_targets PUBLIC graft_containers graft_report ZLIB::ZLIB)

if(GRAFT_SANITIZER STREQUAL address)
    add_executable(graft-fuzz)
    target_link_libraries(graft-fuzz PRIVATE graft_fuzz_targets)
    target_link_options(graft-fuzz PRIVATE -fsanitize=fuzzer)
endif()
