graft_library(store USES graft_layers graft_registry)
