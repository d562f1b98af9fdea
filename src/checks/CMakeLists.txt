graft_library(checks USES graft_audit PRIVATE pugixml::pugixml)
graft_embed(graft_checks runner/tools.cpp graft-smoke)
