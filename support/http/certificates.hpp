#pragma once

#include <curl/curl.h>

#include <string>

#include "support/http/url.hpp"

namespace graft {

/// Gives a transfer the authorities and the client certificate in the server's `certs.d`
/// directories, as Docker and podman lay them out. The system's authorities count too.
void set_certificates(CURL* transfer, const Url& url);

/// Returns `HOST`, or `HOST:PORT` if the port is not 443.
std::string certificate_directory_name(const Url& url);

}  // namespace graft
