graft_library(runtime USES graft_store PRIVATE PkgConfig::cap)
graft_embed(graft_runtime idle_container.cpp graft-init)
