graft_library(support
    USES fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
    PRIVATE CURL::libcurl OpenSSL::Crypto PkgConfig::re2)
