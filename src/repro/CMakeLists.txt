graft_library(repro USES graft_build graft_checks graft_containers)
