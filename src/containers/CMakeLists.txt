graft_library(containers USES graft_resolve)
