# In the order of their dependencies: each uses only those before it.
add_subdirectory(store)
add_subdirectory(recipe)
add_subdirectory(upstream)
add_subdirectory(resolve)
add_subdirectory(build)
add_subdirectory(runtime)
add_subdirectory(checks)
add_subdirectory(publish)
add_subdirectory(prune)
add_subdirectory(cli)

add_executable(graft main.cpp)
target_link_libraries(graft PRIVATE graft_cli)
