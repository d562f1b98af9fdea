graft_library(repro USES graft_checks graft_containers)
