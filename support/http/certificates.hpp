#pragma once

#include <filesystem>
#include <string>

#include "support/http/url.hpp"

namespace graft {

/// What a server's `certs.d` directories hold, as Docker and podman lay them out.
struct ServerCertificates {
    /// The `*.crt` files, end to end. They count beside the system's.
    std::string authorities;
    /// A `NAME.cert` with its `NAME.key`; empty if there is none.
    std::filesystem::path client_certificate;
    std::filesystem::path client_key;

    static ServerCertificates of(const Url& url);
};

/// `HOST`, or `HOST:PORT` if the port is not 443.
std::string certificate_directory_name(const Url& url);

}  // namespace graft
