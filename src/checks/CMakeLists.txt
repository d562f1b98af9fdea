graft_library(checks USES graft_build graft_runtime)

# smoke_check.cpp has the whole program in it. ccache knows not to cache a file that does that.
set(smoke_program "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/graft-smoke")
add_dependencies(graft_checks graft-smoke)
set_source_files_properties(smoke_check.cpp PROPERTIES
    OBJECT_DEPENDS "${smoke_program}" COMPILE_DEFINITIONS "GRAFT_SMOKE_FILE=\"${smoke_program}\"")
