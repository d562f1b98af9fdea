graft_library(report USES graft_checks graft_diff)
