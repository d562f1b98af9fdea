# Static, since it runs in images that have no C library.
add_executable(graft-init as_init.cpp as_user.cpp main.cpp with_limit.cpp)
target_include_directories(graft-init PRIVATE ..)
target_compile_options(graft-init PRIVATE -fno-sanitize=all)
target_link_options(graft-init PRIVATE -static -s -fno-sanitize=all)
