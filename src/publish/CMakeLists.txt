graft_library(publish USES graft_triage)
