graft_library(layers
    USES graft_support
    PRIVATE LibArchive::LibArchive PkgConfig::isal PkgConfig::zstd ZLIB::ZLIB)
