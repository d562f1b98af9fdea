graft_library(checks USES graft_recipe graft_runtime)
