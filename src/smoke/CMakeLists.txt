# graft-smoke runs inside other people's images, which may have no C++ library, and an old C library.
# So it has no exceptions, links no C++ library, and uses nothing else of graft. See old_glibc.cpp.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(graft-smoke ${sources})
target_include_directories(graft-smoke PRIVATE .. "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(graft-smoke PRIVATE
    -O3 -fno-exceptions -fno-rtti -fno-threadsafe-statics -ffunction-sections -fno-sanitize=all
    -U_GLIBCXX_ASSERTIONS)
target_link_options(graft-smoke PRIVATE
    -nodefaultlibs -fno-sanitize=all LINKER:--gc-sections,--wrap=__libc_start_main,--no-as-needed)
target_link_libraries(graft-smoke PRIVATE -l:libdl.so.2 c gcc)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels.cu)
file(READ kernels.cu kernels)
file(CONFIGURE OUTPUT kernels.inc CONTENT "R\"kernels(@kernels@)kernels\"\n" @ONLY)
