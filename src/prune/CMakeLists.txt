graft_library(prune USES graft_publish)
