graft_library(runtime USES graft_store)
