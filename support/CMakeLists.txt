graft_library(support
    USES fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
    PRIVATE CURL::libcurl OpenSSL::Crypto PkgConfig::re2 PkgConfig::yaml)

add_custom_target(graft_commit BYPRODUCTS commit.inc
    COMMAND "${CMAKE_COMMAND}" -P "${PROJECT_SOURCE_DIR}/cmake/write_commit.cmake")
add_dependencies(graft_support graft_commit)
set_source_files_properties(version.cpp PROPERTIES
    COMPILE_DEFINITIONS "GRAFT_VERSION=\"${PROJECT_VERSION}\""
    INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
