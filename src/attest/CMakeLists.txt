graft_library(attest USES graft_build)
