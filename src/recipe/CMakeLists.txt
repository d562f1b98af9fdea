graft_library(recipe USES graft_runtime)

# Each file becomes an initialiser, which shipped.cpp includes. `part` of its path is its name.
function(embed output pattern part)
    file(GLOB paths CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/recipes/${pattern}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
    set(initialisers "")
    foreach(path IN LISTS paths)
        cmake_path(GET path ${part} name)
        file(READ "${path}" text)
        string(APPEND initialisers "ShippedRecipe{.name = \"${name}\", .text = R\"file(${text})file\"},\n")
    endforeach()
    file(CONFIGURE OUTPUT ${output} CONTENT "@initialisers@" @ONLY)
endfunction()

embed(shipped_recipes.inc *.yaml STEM)
embed(shipped_files.inc files/*.* FILENAME)
target_include_directories(graft_recipe PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
