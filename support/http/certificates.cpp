#include "support/http/certificates.hpp"

#include <unistd.h>

#include <vector>

#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

struct ServerCertificates {
    std::string authorities;
    fs::path client_certificate;
    fs::path client_key;
};

std::string system_authorities() {
    const char* built_in = curl_version_info(CURLVERSION_NOW)->cainfo;
    const std::string file =
        environment_variable("SSL_CERT_FILE").value_or(built_in != nullptr ? built_in : "");
    return read_file_if_present(file).value_or("");
}

/// The user's own directories come first.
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
            throw Error::bad_input("the client certificate {} has no {}", file.native(),
                                   found.client_key.filename().native())
                .with_hint(
                    "add its key; if it is an authority's certificate, end its name in .crt");
        }
    }
}

ServerCertificates certificates_for(const Url& url) {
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

}  // namespace

void set_certificates(CURL* transfer, const Url& url) {
    if (const auto file = environment_variable("SSL_CERT_FILE")) {
        curl_easy_setopt(transfer, CURLOPT_CAINFO, file->c_str());
        curl_easy_setopt(transfer, CURLOPT_PROXY_CAINFO, file->c_str());
    }
    const auto own = url.is_secure() ? certificates_for(url) : ServerCertificates();
    if (!own.authorities.empty()) {
        std::string all = own.authorities + system_authorities();
        curl_blob blob{.data = all.data(), .len = all.size(), .flags = CURL_BLOB_COPY};
        curl_easy_setopt(transfer, CURLOPT_CAINFO_BLOB, &blob);
    }
    if (!own.client_certificate.empty()) {
        curl_easy_setopt(transfer, CURLOPT_SSLCERT, own.client_certificate.c_str());
        curl_easy_setopt(transfer, CURLOPT_SSLKEY, own.client_key.c_str());
    }
}

std::string certificate_directory_name(const Url& url) {
    std::string_view name = cut(url.origin(), "://").after;
    consume_suffix(name, ":443");
    return std::string(name == "registry-1.docker.io" ? "docker.io" : name);
}

}  // namespace graft
