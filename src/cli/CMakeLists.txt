graft_library(cli USES graft_publish graft_prune graft_repro graft_rerun PRIVATE CLI11::CLI11)
