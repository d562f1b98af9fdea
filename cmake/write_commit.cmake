# Runs in every build, and rewrites commit.inc only if the commit has changed.
cmake_minimum_required(VERSION 3.25)
set(commit "$Format:%H$") # git archive fills this in
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/../.git")
    execute_process(COMMAND git describe --always --dirty --abbrev=40 --exclude=*
        WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}"
        OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit MATCHES "^[0-9a-f]+(-dirty)?$")
    set(commit unknown)
endif()
file(CONFIGURE OUTPUT commit.inc CONTENT "\"@commit@\"\n" @ONLY)
