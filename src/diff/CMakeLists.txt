graft_library(diff USES graft_build)
