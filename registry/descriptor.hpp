#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "support/digest.hpp"

namespace graft {

using Annotations = std::map<std::string, std::string>;

struct Platform {
    std::string os;
    std::string architecture;
    std::string variant;

    /// Parses `os/architecture[/variant]`.
    static Platform parse(std::string_view text);
    static Platform host();
    [[nodiscard]] std::string str() const;
};

/// Points to a blob or a manifest.
struct Descriptor {
    std::string media_type;
    Digest digest;
    std::uint64_t size = 0;
    Annotations annotations;
    std::optional<Platform> platform;
    /// Only a manifest that is not an image has an artifact type.
    std::string artifact_type;

    static Descriptor of(std::string_view media_type, std::string_view bytes);
};

void from_json(const nlohmann::json& json, Platform& value);
void to_json(nlohmann::json& json, const Platform& value);
void from_json(const nlohmann::json& json, Descriptor& descriptor);
void to_json(nlohmann::json& json, const Descriptor& descriptor);

}  // namespace graft
