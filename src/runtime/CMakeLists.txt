graft_library(runtime USES graft_lazy PRIVATE PkgConfig::cap)
graft_embed(graft_runtime init_program.cpp graft-init)
