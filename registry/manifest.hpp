#pragma once

#include <optional>
#include <string>
#include <vector>

#include "registry/descriptor.hpp"

namespace graft {

inline constexpr std::size_t kMaxManifestSize = 8 * kMiB;

/// An image manifest or an index of manifests. The bytes are kept, since the digest is theirs.
class Manifest {
public:
    /// `declared_type` is the media type that the bytes came with, if any.
    static Manifest parse(std::string bytes, std::string_view declared_type = {});
    static Manifest make(std::string_view media_type, const Descriptor& config,
                         const std::vector<Descriptor>& layers);

    [[nodiscard]] const std::string& bytes() const { return bytes_; }
    [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }
    [[nodiscard]] const Digest& digest() const { return descriptor_.digest; }
    [[nodiscard]] bool is_index() const;

    /// Only an image manifest has a config and layers.
    [[nodiscard]] const Descriptor& config() const { return config_; }
    [[nodiscard]] const std::vector<Descriptor>& layers() const { return layers_; }
    /// The config and the layers, each once; none for an index.
    [[nodiscard]] std::vector<Descriptor> blobs() const;

    /// Only an index has members.
    [[nodiscard]] const std::vector<Descriptor>& members() const { return members_; }
    [[nodiscard]] std::optional<Descriptor> member_for(const Platform& platform) const;

private:
    Manifest() = default;

    std::string bytes_;
    Descriptor descriptor_;
    Descriptor config_;
    std::vector<Descriptor> layers_;
    std::vector<Descriptor> members_;
};

}  // namespace graft
