#include "support/http/certificates.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <vector>

#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The user's own come first.
std::vector<fs::path> parent_directories() {
    const fs::path home = environment_variable("HOME").value_or("/");
    const fs::path config = environment_variable("XDG_CONFIG_HOME").value_or(home / ".config");
    const fs::path docker = environment_variable("DOCKER_CONFIG").value_or(home / ".docker");
    return {docker, config / "docker", config / "containers", "/etc/docker", "/etc/containers"};
}

void add_file(const fs::path& file, ServerCertificates& found) {
    if (file.extension() == ".crt") {
        found.authorities += read_file(file) + "\n";
    } else if (file.extension() == ".cert" && found.client_certificate.empty()) {
        found.client_certificate = file;
        found.client_key = fs::path(file).replace_extension(".key");
        if (!path_exists(found.client_key)) {
            throw Error(ErrorKind::BadInput,
                        fmt::format("the client certificate {} has no {}", file.native(),
                                    found.client_key.filename().native()),
                        "add its key; if it is an authority's certificate, end its name in .crt");
        }
    }
}

}  // namespace

ServerCertificates ServerCertificates::of(const Url& url) {
    ServerCertificates found;
    for (const fs::path& parent : parent_directories()) {
        const fs::path directory = parent / "certs.d" / certificate_directory_name(url);
        if (access(directory.c_str(), R_OK | X_OK) == 0) {  // root's may be closed to this user
            for (const std::string& name : list_directory(directory)) {
                add_file(directory / name, found);
            }
        }
    }
    return found;
}

std::string certificate_directory_name(const Url& url) {
    std::string_view name = cut(url.origin(), "://").after;
    consume_suffix(name, ":443");
    return std::string(name == "registry-1.docker.io" ? "docker.io" : name);
}

}  // namespace graft
