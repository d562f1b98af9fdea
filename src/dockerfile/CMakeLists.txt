graft_library(dockerfile USES graft_recipe)
