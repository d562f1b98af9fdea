graft_library(cli USES graft_publish graft_prune graft_repro graft_rerun PRIVATE CLI11::CLI11)
target_compile_definitions(graft_cli PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")
