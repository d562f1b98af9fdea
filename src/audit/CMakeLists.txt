graft_library(audit USES graft_resolve PRIVATE PkgConfig::zstd ZLIB::ZLIB)
