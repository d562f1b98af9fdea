cmake_minimum_required(VERSION 3.25)
project(graft VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

option(GRAFT_TESTS "Build the unit tests" ON)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(support)
add_subdirectory(registry)
add_subdirectory(layers)
add_subdirectory(src)
if(GRAFT_TESTS)
    add_subdirectory(tests/unit)
    add_subdirectory(tests/gpu_stand_in)
endif()
