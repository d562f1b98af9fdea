#include "layers/python/wheel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "layers/archive/zip_directory.hpp"
#include "layers/python/requirement.hpp"
#include "support/encoding.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

using Area = WheelFile::Area;

Error invalid(const WheelName& name, std::string_view problem) {
    return {ErrorKind::BadInput,
            fmt::format("{} is not a valid wheel: {}", name.file_name, problem), "build it again"};
}

std::string find_dist_info(const WheelName& name, const std::vector<ZipMember>& members) {
    std::set<std::string_view> found;
    for (const ZipMember& member : members) {
        if (const auto top = cut(member.name, "/").before; top.ends_with(".dist-info")) {
            found.insert(top);
        }
    }
    if (found.size() != 1) {
        throw invalid(name, fmt::format("it has {} .dist-info directories", found.size()));
    }
    const std::string_view directory = *found.begin();
    if (!normalize_project_name(directory).starts_with(normalize_project_name(name.project) +
                                                       "-")) {
        throw invalid(name, fmt::format("{} belongs to another project", directory));
    }
    return std::string(directory);
}

WheelFile place(const ZipMember& member, const Wheel& wheel) {
    static const std::map<std::string_view, Area> kAreas{{"purelib", Area::Purelib},
                                                         {"platlib", Area::Platlib},
                                                         {"scripts", Area::Scripts},
                                                         {"headers", Area::Headers},
                                                         {"data", Area::Data}};
    const auto checked_path = [&](std::string_view relative) {
        return in_context(fmt::format("{}: {}", wheel.name.file_name, member.name),
                          [&] { return ImagePath() / relative; });
    };
    const Cut top = cut(member.name, "/");
    if (!top.found || !top.before.ends_with(".data")) {
        return {.member = member, .area = wheel.root_area, .path = checked_path(member.name)};
    }
    const Cut area = cut(top.after, "/");
    if (!area.found || !kAreas.contains(area.before)) {
        throw invalid(
            wheel.name,
            fmt::format("{} is not in purelib, platlib, scripts, headers or data", member.name));
    }
    return {.member = member, .area = kAreas.at(area.before), .path = checked_path(area.after)};
}

}  // namespace

Wheel Wheel::open(const PinnedFile& file, std::string url) {
    Wheel wheel{.name = WheelName::parse(file.name),
                .digest = file.digest,
                .url = url.empty() ? "file:///" + percent_encode(file.name) : std::move(url)};
    const std::vector<ZipMember> members = read_zip_directory(file.file, file.name);
    wheel.dist_info = find_dist_info(wheel.name, members);

    const auto read_optional = [&](std::string_view name) -> std::optional<std::string> {
        const auto member = std::ranges::find(members, fmt::format("{}/{}", wheel.dist_info, name),
                                              &ZipMember::name);
        return member == members.end() ? std::nullopt : std::optional(member->read());
    };
    const auto read = [&](std::string_view name) {
        if (auto text = read_optional(name)) {
            return *std::move(text);
        }
        throw invalid(wheel.name, fmt::format("it has no {}/{}", wheel.dist_info, name));
    };

    const auto format = Metadata::parse(read("WHEEL"));
    if (const std::string version = format.get("Wheel-Version"); cut(version, ".").before != "1") {
        throw invalid(wheel.name, fmt::format("its Wheel-Version is '{}', not 1.x", version));
    }
    wheel.root_area =
        to_lower(format.get("Root-Is-Purelib")) == "true" ? Area::Purelib : Area::Platlib;
    wheel.metadata = Metadata::parse(read("METADATA"));
    wheel.record = parse_record(read("RECORD"));
    wheel.entry_points = read_optional("entry_points.txt").value_or("");
    for (const ZipMember& member : members) {
        if (!member.is_directory()) {
            wheel.files.push_back(place(member, wheel));
        }
    }
    return wheel;
}

}  // namespace graft
