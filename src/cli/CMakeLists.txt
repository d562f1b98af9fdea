graft_library(cli USES graft_publish graft_repro)
