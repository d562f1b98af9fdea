graft_library(upstream USES graft_recipe)
