graft_library(rerun USES graft_report)
