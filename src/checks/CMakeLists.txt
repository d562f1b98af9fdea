graft_library(checks USES graft_build graft_runtime)
