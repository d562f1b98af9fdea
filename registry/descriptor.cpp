#include "registry/descriptor.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>

#include "support/json_fields.hpp"
#include "support/text/strings.hpp"

namespace graft {

Platform Platform::parse(std::string_view text) {
    const auto parts = split(text, '/');
    const bool words = std::ranges::all_of(parts, [](auto part) { return is_word(part, "._"); });
    if (parts.size() < 2 || parts.size() > 3 || !words) {
        throw Error::bad_input("'{}' is not a platform", text)
            .with_hint("write OS/ARCHITECTURE[/VARIANT], such as linux/amd64");
    }
    return {.os = std::string(parts[0]),
            .architecture = std::string(parts[1]),
            .variant = std::string(parts.size() == 3 ? parts[2] : "")};
}

Platform Platform::host() {
    utsname system{};
    uname(&system);
    const std::string machine = std::data(system.machine);
    if (machine == "x86_64") {
        return {.os = "linux", .architecture = "amd64"};
    }
    return {.os = "linux", .architecture = machine == "aarch64" ? "arm64" : machine};
}

std::string Platform::str() const {
    return fmt::format("{}/{}{}{}", os, architecture, variant.empty() ? "" : "/", variant);
}

Descriptor Descriptor::of(std::string_view media_type, std::string_view bytes) {
    return {
        .media_type = std::string(media_type), .digest = Digest::of(bytes), .size = bytes.size()};
}

void for_each_field(Is<Platform> auto& platform, const auto& visit) {
    visit.added("os", platform.os);
    visit.added("architecture", platform.architecture);
    visit.if_set("variant", platform.variant);
}

void for_each_field(Is<Descriptor> auto& descriptor, const auto& visit) {
    visit.added("mediaType", descriptor.media_type);
    visit("digest", descriptor.digest);
    visit("size", descriptor.size);
    visit.if_set("annotations", descriptor.annotations);
    visit.if_set("artifactType", descriptor.artifact_type);
    visit.if_set("platform", descriptor.platform);
}

GRAFT_JSON_BY_FIELDS(Platform)

void from_json(const Json& json, Descriptor& descriptor) {
    if (!json.at("size").is_number_unsigned()) {
        throw Error::damaged("a descriptor's size is not a whole number of bytes");
    }
    read_fields(json, descriptor);
}

void to_json(Json& json, const Descriptor& descriptor) {
    write_fields(json, descriptor);
}

}  // namespace graft
