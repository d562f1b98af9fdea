graft_library(publish USES graft_attest graft_checks)
