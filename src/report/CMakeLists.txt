graft_library(report USES graft_build graft_checks)
