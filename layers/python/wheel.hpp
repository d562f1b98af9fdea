#pragma once

#include <string>

#include "layers/archive/zip_member.hpp"
#include "layers/content/content.hpp"
#include "layers/content/zip_contents.hpp"
#include "layers/files/image_path.hpp"
#include "layers/files/metadata.hpp"
#include "layers/python/wheel_name.hpp"

namespace graft {

/// The directory of a scheme that a wheel's file belongs in.
using WheelArea = ImagePath Scheme::*;

struct WheelFile {
    ZipMember member;
    Content content;
    WheelArea area = &Scheme::purelib;
    /// The path is rooted at the area's directory.
    ImagePath path;
};

/// How a wheel was asked for, which its installed metadata records.
enum class WheelOrigin : std::uint8_t {
    Direct,  ///< By its path or URL.
    Named,   ///< By its project's name.
    Needed,  ///< By another project.
};

/// A wheel whose structure has been checked. Its contents are checked as they are read.
struct Wheel {
    WheelName name;
    Digest digest;
    /// The URL goes into direct_url.json, and holds nothing that is particular to this host.
    std::string url;
    WheelOrigin origin = WheelOrigin::Direct;
    std::string dist_info;
    WheelArea root_area = &Scheme::purelib;
    Metadata metadata;
    ZipMember record;
    /// The text of entry_points.txt.
    std::string entry_points;
    std::shared_ptr<const ZipContents> zip;

    /// `file.name` is the wheel's file name. Without a URL, the wheel counts as a file in "/".
    static Wheel open(const PinnedFile& file, std::string url = {});

    void for_each_file(const std::function<void(const WheelFile&)>& visit) const;
};

}  // namespace graft
