graft_library(publish USES graft_build graft_checks)
