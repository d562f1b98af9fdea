#pragma once

#include <map>

#include "layers/files/image_path.hpp"
#include "support/types.hpp"

// What `-v`, `--mount` and `--tmpfs` put into a container.
namespace graft {

struct Volume {
    enum class Kind : std::uint8_t {
        Bind,
        Named,      ///< A directory of the store, which outlasts its containers.
        Anonymous,  ///< A directory that is removed with its container.
        Tmpfs,
    };

    /// Only a bind has this from the start. `VolumeStore::place` gives it to the others.
    fs::path host;
    ImagePath target;
    bool read_only = false;
    Kind kind = Kind::Bind;
    std::string name;
    /// Whether one of the store's volumes gets the image's files at `target` while it is empty.
    bool is_seeded = true;
    /// Whether it is an error if a bind's source is missing. Otherwise the directory is made.
    bool must_exist = false;
    /// The mount options of a tmpfs.
    Strings options;
};

/// Each of these parses the value of one flag. A relative path of the host starts in `directory`.
Volume parse_volume(const std::string& text, const fs::path& directory);
Volume parse_mount(const std::string& text, const fs::path& directory);
Volume parse_tmpfs(const std::string& text);

/// Spells the volume as a flag of `docker run` and its value.
Strings as_flag(const Volume& volume);

void require_volume_name(std::string_view name);

/// Orders a parent before what is in it. The later of two volumes with one target wins.
std::map<ImagePath, Volume> by_target(const std::vector<Volume>& volumes);

}  // namespace graft
