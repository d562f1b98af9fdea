graft_library(checks USES graft_build graft_runtime PRIVATE pugixml::pugixml)

# tools.cpp has these two programs in it. ccache knows not to cache a file that does that.
set(programs "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(graft_checks graft-init graft-smoke)
set_source_files_properties(site/tools.cpp PROPERTIES
    OBJECT_DEPENDS "${programs}/graft-init;${programs}/graft-smoke"
    COMPILE_DEFINITIONS "GRAFT_PROGRAMS=\"${programs}\"")
