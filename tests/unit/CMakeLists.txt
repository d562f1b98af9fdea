find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(graft-unit-tests ${sources})
graft_compile_in_batches(graft-unit-tests)
configure_file(.clang-tidy .clang-tidy COPYONLY) # clang-tidy looks for it above each batch
target_link_libraries(graft-unit-tests PRIVATE
    graft_triage Catch2::Catch2WithMain rapidcheck ZLIB::ZLIB)
