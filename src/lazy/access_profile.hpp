#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

#include "support/stream.hpp"

namespace graft {

/// A profile names parts of files by blocks of this size.
inline constexpr std::uint64_t kProfileBlockSize = 64 * kKiB;

/// Blocks of one file that were first read one after another.
struct FileUse {
    std::string path;

    std::vector<std::uint32_t> blocks;

    bool operator==(const FileUse&) const = default;
};

/// What a container read, in the order of first use. It names files and not spans, so it also fits
/// the next night's image. A wrong profile costs only time.
using AccessProfile = std::vector<FileUse>;

/// Adds to `profile` what only `more` has, as far as a profile has room.
AccessProfile merged(const AccessProfile& profile, const AccessProfile& more);

void from_json(const nlohmann::json& json, FileUse& value);
void to_json(nlohmann::json& json, const FileUse& value);

}  // namespace graft
