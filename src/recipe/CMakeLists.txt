graft_library(recipe USES graft_layers graft_registry PRIVATE PkgConfig::yaml)
