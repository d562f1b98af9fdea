graft_library(registry USES graft_support)
