graft_library(runtime USES graft_recipe graft_store)
