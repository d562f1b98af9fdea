# Designated initialisers leave fields at their defaults on purpose, hence the one exception.
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wold-style-cast
                    -Wnon-virtual-dtor -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    add_compile_options(-Wno-restrict) # GCC 12 raises it falsely inside std::string
endif()

# graft_compile_in_batches(TARGET)
# Parsing headers is most of the work on a small source, for the compiler and for clang-tidy, and a
# batch does it once. In return, private names must differ among a target's sources.
function(graft_compile_in_batches target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${GRAFT_UNITY}
                                               UNITY_BUILD_BATCH_SIZE ${GRAFT_BATCH})
    # A source with a macro, a using-declaration or a namespace alias stays alone. Those would reach
    # the rest of its batch, and clang-tidy checks them only in the file that it was given.
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        file(STRINGS "${source}" found REGEX "^ *(#define |#if|using [A-Za-z0-9_:]+;|namespace [a-z_]+ =)")
        if(found)
            set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
        endif()
    endforeach()
endfunction()

# graft_library(NAME [USES target...] [PRIVATE target...])
# Makes graft_NAME from the sources in and below the calling folder. Headers are included by their
# path from that folder's parent, as in "store/store.hpp".
function(graft_library name)
    cmake_parse_arguments(arg "" "" "USES;PRIVATE" ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH parent)
    add_library(graft_${name} STATIC ${sources})
    graft_compile_in_batches(graft_${name})
    target_include_directories(graft_${name} PUBLIC "${parent}")
    target_link_libraries(graft_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
endfunction()

# graft_embed(TARGET SOURCE PROGRAM)
# Lets SOURCE carry PROGRAM: see support/embed.hpp.
function(graft_embed target source program)
    set(file "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program}")
    add_dependencies(${target} ${program})
    set_source_files_properties(${source} PROPERTIES
        OBJECT_DEPENDS "${file}" COMPILE_DEFINITIONS "GRAFT_EMBEDDED=\"${file}\"")
endfunction()
