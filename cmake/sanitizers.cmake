# -DGRAFT_SANITIZER=address also checks for undefined behaviour, and is the build for fuzzing.
set(GRAFT_SANITIZER "" CACHE STRING "With Clang: address or thread")

if(GRAFT_SANITIZER STREQUAL address)
    add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=address,undefined)
elseif(GRAFT_SANITIZER STREQUAL thread)
    add_compile_options(-fsanitize=thread)
    add_link_options(-fsanitize=thread)
elseif(GRAFT_SANITIZER)
    message(FATAL_ERROR "GRAFT_SANITIZER must be address or thread")
endif()
