graft_library(lazy USES graft_store PRIVATE PkgConfig::fuse)
target_compile_definitions(graft_lazy PRIVATE FUSE_USE_VERSION=35)
