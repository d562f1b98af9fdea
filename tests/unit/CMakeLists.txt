find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(graft-unit-tests ${sources})
target_link_libraries(graft-unit-tests PRIVATE
    graft_rerun Catch2::Catch2WithMain rapidcheck ZLIB::ZLIB)
