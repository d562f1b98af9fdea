#include "layers/python/wheel.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "layers/python/requirement.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

Error invalid(const WheelName& name, std::string_view problem) {
    return Error::bad_input("{} is not a valid wheel: {}", name.file_name, problem)
        .with_hint("build it again");
}

/// `found` has every name at the top that ends in `.dist-info`.
std::string choose_dist_info(const WheelName& name, const std::set<std::string>& found) {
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

WheelFile place(const ZipMember& member, const Content& content, const Wheel& wheel) {
    static const std::map<std::string_view, WheelArea> kAreas{{"purelib", &Scheme::purelib},
                                                              {"platlib", &Scheme::platlib},
                                                              {"scripts", &Scheme::scripts},
                                                              {"headers", &Scheme::headers},
                                                              {"data", &Scheme::prefix}};
    WheelFile file{.member = member, .content = content, .area = wheel.root_area};
    std::string_view relative = member.name;
    if (const Cut top = cut(member.name, "/"); top.found && top.before.ends_with(".data")) {
        const Cut area = cut(top.after, "/");
        if (!area.found || !kAreas.contains(area.before)) {
            throw invalid(wheel.name,
                          fmt::format("{} is not in purelib, platlib, scripts, headers or data",
                                      member.name));
        }
        file.area = kAreas.at(area.before);
        relative = area.after;
    }
    file.path = in_context(fmt::format("{}: {}", wheel.name.file_name, member.name),
                           [&] { return ImagePath() / relative; });
    return file;
}

}  // namespace

Wheel Wheel::open(const PinnedFile& file, std::string url) {
    Wheel wheel{.name = WheelName::parse(file.name),
                .digest = file.digest,
                .url = url.empty() ? "file:///" + percent_encode(file.name) : std::move(url)};
    wheel.zip = std::make_shared<ZipContents>(file);
    std::set<std::string> dist_infos;
    std::map<std::string, ZipMember, std::less<>> own_files;
    wheel.zip->for_each([&](const ZipMember& member, const Content& content) {
        if (const Cut top = cut(member.name, "/"); top.before.ends_with(".dist-info")) {
            dist_infos.emplace(top.before);
            own_files.emplace(top.after, member);
        }
        if (!member.is_directory()) {
            place(member, content, wheel);  // so that a bad path is refused now
        }
    });
    wheel.dist_info = choose_dist_info(wheel.name, dist_infos);
    const auto own_file = [&](std::string_view name) -> const ZipMember& {
        if (const auto found = own_files.find(name); found != own_files.end()) {
            return found->second;
        }
        throw invalid(wheel.name, fmt::format("it has no {}/{}", wheel.dist_info, name));
    };
    const auto format = Metadata::parse(own_file("WHEEL").read());
    if (const std::string version = format.get("Wheel-Version"); cut(version, ".").before != "1") {
        throw invalid(wheel.name, fmt::format("its Wheel-Version is '{}', not 1.x", version));
    }
    wheel.root_area =
        to_lower(format.get("Root-Is-Purelib")) == "true" ? &Scheme::purelib : &Scheme::platlib;
    wheel.metadata = Metadata::parse(own_file("METADATA").read());
    wheel.record = own_file("RECORD");
    if (own_files.contains("entry_points.txt")) {
        wheel.entry_points = own_file("entry_points.txt").read();
    }
    return wheel;
}

void Wheel::for_each_file(const std::function<void(const WheelFile&)>& visit) const {
    zip->for_each([&](const ZipMember& member, const Content& content) {
        if (!member.is_directory()) {
            visit(place(member, content, *this));
        }
    });
}

}  // namespace graft
