graft_library(runtime USES graft_store)
graft_embed(graft_runtime idle_container.cpp graft-init)
