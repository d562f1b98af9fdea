graft_library(build USES graft_resolve)
