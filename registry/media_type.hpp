#pragma once

#include <string_view>

namespace graft::media_type {

inline constexpr std::string_view kOciIndex = "application/vnd.oci.image.index.v1+json";
inline constexpr std::string_view kOciManifest = "application/vnd.oci.image.manifest.v1+json";
inline constexpr std::string_view kOciConfig = "application/vnd.oci.image.config.v1+json";
inline constexpr std::string_view kOciEmpty = "application/vnd.oci.empty.v1+json";
inline constexpr std::string_view kOciTar = "application/vnd.oci.image.layer.v1.tar";
inline constexpr std::string_view kOciGzip = "application/vnd.oci.image.layer.v1.tar+gzip";
inline constexpr std::string_view kOciZstd = "application/vnd.oci.image.layer.v1.tar+zstd";

inline constexpr std::string_view kDockerIndex =
    "application/vnd.docker.distribution.manifest.list.v2+json";
inline constexpr std::string_view kDockerManifest =
    "application/vnd.docker.distribution.manifest.v2+json";
inline constexpr std::string_view kDockerConfig = "application/vnd.docker.container.image.v1+json";
inline constexpr std::string_view kDockerTar = "application/vnd.docker.image.rootfs.diff.tar";
inline constexpr std::string_view kDockerGzip = "application/vnd.docker.image.rootfs.diff.tar.gzip";
inline constexpr std::string_view kDockerZstd = "application/vnd.docker.image.rootfs.diff.tar.zstd";

constexpr bool is_index(std::string_view type) {
    return type == kOciIndex || type == kDockerIndex;
}

constexpr bool is_config(std::string_view type) {
    return type == kOciConfig || type == kDockerConfig;
}

/// The OCI name for a layer of either family; empty if `type` is not a layer's.
constexpr std::string_view oci_layer(std::string_view type) {
    if (type == kOciGzip || type == kDockerGzip) {
        return kOciGzip;
    }
    if (type == kOciZstd || type == kDockerZstd) {
        return kOciZstd;
    }
    return type == kOciTar || type == kDockerTar ? kOciTar : std::string_view();
}

}  // namespace graft::media_type
