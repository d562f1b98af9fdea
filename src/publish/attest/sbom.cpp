#include <fmt/core.h>

#include "layers/files/debian_packages.hpp"
#include "layers/python/installed.hpp"
#include "publish/attest/attest.hpp"
#include "support/json.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"
#include "support/version.hpp"

namespace graft {
namespace {

/// The key is the package URL, which also keeps the components in order.
using Components = std::map<std::string, Json>;

struct Distribution {
    std::string id;
    std::string version;
};

Distribution distribution_of(const MergedView& files) {
    std::optional<std::string> release = files.read(ImagePath::parse("/etc/os-release"));
    const std::string text = release
                                 ? *std::move(release)
                                 : files.read(ImagePath::parse("/usr/lib/os-release")).value_or("");
    std::map<std::string_view, std::string> fields;
    for (const std::string_view line : split_lines(text)) {
        const Cut field = cut(trim(line), "=");
        fields[field.before] = replace_all(replace_all(field.after, "\"", ""), "'", "");
    }
    return {.id = fields["ID"], .version = fields["VERSION_ID"]};
}

/// In a package URL's canonical form, a colon stands for itself.
std::string purl_part(std::string_view text) {
    return replace_all(percent_encode(text), "%3A", ":");
}

std::string purl(std::string_view type, std::string_view name, std::string_view version,
                 const std::map<std::string, std::string>& qualifiers = {}) {
    std::string url = fmt::format("pkg:{}/{}{}{}", type, purl_part(name),
                                  version.empty() ? "" : "@", purl_part(version));
    char separator = '?';
    for (const auto& [key, value] : qualifiers) {
        url += value.empty()
                   ? ""
                   : fmt::format("{}{}={}", std::exchange(separator, '&'), key, purl_part(value));
    }
    return url;
}

Json component(std::string_view type, const std::string& name, const std::string& version) {
    Json json = {{"type", type}, {"name", name}};
    if (!version.empty()) {
        json["version"] = version;
    }
    return json;
}

void add_debian_packages(const MergedView& files, const Distribution& system,
                         Components& components) {
    const std::string type = "deb/" + purl_part(system.id.empty() ? "debian" : system.id);
    const std::string release = system.version.empty() ? "" : system.id + "-" + system.version;
    for (const auto& [name, version, architecture, source] : debian_packages(files)) {
        components[purl(type, name, version,
                        {{"arch", architecture}, {"distro", release}, {"upstream", source}})] =
            component("library", name, version);
    }
}

void add_python_projects(const MergedView& files, Components& components) {
    for (const InstalledProject& project : all_installed_projects(files)) {
        const std::string version = project.metadata(files).get("Version");
        Json& json = components
                         .try_emplace(purl("pypi", project.name, version),
                                      component("library", project.name, version))
                         .first->second;
        json["evidence"]["occurrences"].push_back({{"location", project.marker}});
    }
}

/// GitHub's signing action recognises CycloneDX by this number, which is a name-based UUID.
std::string serial_number(const Digest& image) {
    const std::string_view hex = image.hex();
    return fmt::format("urn:uuid:{}-{}-5{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4),
                       hex.substr(13, 3), hex.substr(17, 3), hex.substr(20, 12));
}

}  // namespace

std::string cyclonedx_sbom(const std::string& name, const Digest& digest, const MergedView& files) {
    const Distribution system = distribution_of(files);
    Components packages;
    add_debian_packages(files, system, packages);
    add_python_projects(files, packages);

    Json components = Json::array();
    if (!system.id.empty()) {
        components.push_back(component("operating-system", system.id, system.version));
    }
    for (auto& [url, json] : packages) {
        json.update({{"purl", url}, {"bom-ref", url}});
        components.push_back(std::move(json));
    }
    const Json tool = component("application", "graft", std::string(own_version()));
    return pretty_json({{"bomFormat", "CycloneDX"},
                        {"specVersion", "1.6"},
                        {"serialNumber", serial_number(digest)},
                        {"version", 1},
                        {"metadata",
                         {{"component", component("container", name, digest.str())},
                          {"tools", {{"components", Json::array({tool})}}}}},
                        {"components", components}});
}

}  // namespace graft
