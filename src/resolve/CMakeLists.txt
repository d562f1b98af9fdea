graft_library(resolve USES graft_upstream)
