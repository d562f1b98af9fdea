# Static, since it runs in images that have no C library.
add_executable(graft-init main.cpp)
target_compile_options(graft-init PRIVATE -fno-sanitize=all)
target_link_options(graft-init PRIVATE -static -s -fno-sanitize=all)
