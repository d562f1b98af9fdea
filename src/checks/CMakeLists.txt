graft_library(checks USES graft_build PRIVATE pugixml::pugixml)
graft_embed(graft_checks site/tools.cpp graft-smoke)
