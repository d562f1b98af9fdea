graft_library(recipe USES graft_layers graft_registry PRIVATE PkgConfig::yaml)

# Each shipped recipe becomes an initialiser, which shipped.cpp includes.
file(GLOB recipes CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/recipes/*.yaml")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recipes})
set(initialisers "")
foreach(recipe IN LISTS recipes)
    cmake_path(GET recipe STEM name)
    file(READ "${recipe}" text)
    string(APPEND initialisers "ShippedRecipe{.name = \"${name}\", .text = R\"yaml(${text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT shipped_recipes.inc CONTENT "@initialisers@" @ONLY)
target_include_directories(graft_recipe PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
