#include "registry/descriptor.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>

#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {

Platform Platform::parse(std::string_view text) {
    const auto parts = split(text, '/');
    const bool words = std::ranges::all_of(parts, [](auto part) { return is_word(part, "._"); });
    if (parts.size() < 2 || parts.size() > 3 || !words) {
        throw Error(ErrorKind::BadInput, fmt::format("'{}' is not a platform", text),
                    "write OS/ARCHITECTURE[/VARIANT], such as linux/amd64");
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

void from_json(const Json& json, Platform& platform) {
    platform = {.os = optional_member<std::string>(json, "os"),
                .architecture = optional_member<std::string>(json, "architecture"),
                .variant = optional_member<std::string>(json, "variant")};
}

void to_json(Json& json, const Platform& platform) {
    json = {{"os", platform.os}, {"architecture", platform.architecture}};
    if (!platform.variant.empty()) {
        json["variant"] = platform.variant;
    }
}

void from_json(const Json& json, Descriptor& descriptor) {
    if (!json.at("size").is_number_unsigned()) {
        throw Error(ErrorKind::Damaged, "a descriptor's size is not a whole number of bytes");
    }
    descriptor = {.media_type = optional_member<std::string>(json, "mediaType"),
                  .digest = Digest::parse(json.at("digest").get<std::string>()),
                  .size = json.at("size").get<std::uint64_t>(),
                  .annotations = optional_member<Annotations>(json, "annotations"),
                  .artifact_type = optional_member<std::string>(json, "artifactType")};
    if (const Json& platform = member(json, "platform"); !platform.is_null()) {
        descriptor.platform = platform.get<Platform>();
    }
}

void to_json(Json& json, const Descriptor& descriptor) {
    json = {{"mediaType", descriptor.media_type},
            {"digest", descriptor.digest.str()},
            {"size", descriptor.size}};
    if (!descriptor.annotations.empty()) {
        json["annotations"] = descriptor.annotations;
    }
    set_if_given(json, "platform", descriptor.platform);
    if (!descriptor.artifact_type.empty()) {
        json["artifactType"] = descriptor.artifact_type;
    }
}

}  // namespace graft
