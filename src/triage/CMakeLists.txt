graft_library(triage USES graft_report)
