graft_library(runtime USES graft_lazy PRIVATE PkgConfig::cap)
graft_embed(graft_runtime idle_container.cpp graft-init)
