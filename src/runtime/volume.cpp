#include "runtime/volume.hpp"

#include <sys/stat.h>

#include "support/error.hpp"
#include "support/text/option_list.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

ImagePath parse_target(std::string_view text) {
    ImagePath target = ImagePath::parse(text);
    if (target.is_root()) {
        throw Error::bad_input("a volume cannot replace /");
    }
    return target;
}

void name_volume(std::string_view name, Volume& volume) {
    volume.kind = name.empty() ? Volume::Kind::Anonymous : Volume::Kind::Named;
    volume.name = name;
    if (!name.empty()) {
        require_volume_name(name);
    }
}

/// Later options win, so these are Docker's defaults.
Strings tmpfs_options() {
    return {"nosuid", "nodev", "noexec"};
}

bool is_tmpfs_option(std::string_view option) {
    auto [key, value, has_value] = cut(option, "=");
    if (key == "mode") {
        return parse_unsigned(value, 8).value_or(UINT64_MAX) <= ALLPERMS;
    }
    if (is_one_of(key, {"uid", "gid"})) {
        return parse_unsigned(value).has_value();
    }
    if (is_one_of(key, {"size", "nr_inodes"})) {
        return consume_number(value) && (is_one_of(to_lower(value), {"", "k", "m", "g", "t"}) ||
                                         (key == "size" && value == "%"));
    }
    return !has_value && is_one_of(key, {"ro", "rw", "exec", "noexec", "suid", "nosuid", "dev",
                                         "nodev", "noatime", "relatime"});
}

void add_tmpfs_option(std::string_view option, Volume& volume) {
    if (!is_tmpfs_option(option)) {
        throw Error::bad_input("graft cannot honour '{}'", option)
            .with_hint("a tmpfs takes options such as exec, size=1g and mode=1777");
    }
    volume.options.emplace_back(option);
}

}  // namespace

Volume parse_volume(const std::string& text, const fs::path& directory) {
    const auto parts = split(text, ':');
    if (parts.size() > 3 || parts.front().empty()) {
        throw Error::bad_input("graft cannot honour '{}'", text)
            .with_hint("write HOST:CONTAINER[:ro], or NAME:CONTAINER[:ro]");
    }
    const std::string_view source = parts.size() > 1 ? parts[0] : "";
    Volume volume{.target = parse_target(parts[parts.size() > 1 ? 1 : 0])};
    if (source.starts_with('/') || source.starts_with('.')) {
        volume.host = fs::absolute(directory / source).lexically_normal();
    } else {
        name_volume(source, volume);
    }
    // A container has no SELinux label, so its volumes need none.
    for (const std::string_view option : split(parts.size() == 3 ? parts[2] : "rw", ',')) {
        if (!is_one_of(option, {"ro", "rw", "z", "Z", "nocopy", "rprivate", "cached", "delegated",
                                "consistent"})) {
            throw Error::bad_input("graft cannot honour '{}'", option)
                .with_hint("a volume takes ro, rw, z, Z or nocopy");
        }
        volume.read_only = volume.read_only || option == "ro";
        volume.is_seeded = volume.is_seeded && option != "nocopy";
    }
    return volume;
}

Volume parse_mount(const std::string& text, const fs::path& directory) {
    OptionList options(text);
    const std::string type = options.take({"type"}).value_or("volume");
    const auto target = options.take({"target", "dst", "destination"});
    if (!target) {
        throw Error::bad_input("'{}' has no target", text)
            .with_hint("write type=bind,source=HOST,target=PATH");
    }
    Volume volume{.target = parse_target(*target),
                  .read_only = options.take_switch({"readonly", "ro"}).value_or(false)};
    options.take({"consistency"});  // it has an effect on macOS alone
    if (type == "bind") {
        const std::string source = options.take({"source", "src"}).value_or("");
        if (source.empty() ||
            options.take({"bind-propagation"}).value_or("rprivate") != "rprivate") {
            throw Error::bad_input("graft cannot honour '{}'", text)
                .with_hint("a bind needs a source, and has no bind-propagation but rprivate");
        }
        volume.host = fs::absolute(directory / source).lexically_normal();
        volume.must_exist = true;
    } else if (type == "volume") {
        name_volume(options.take({"source", "src"}).value_or(""), volume);
        volume.is_seeded = !options.take_switch({"volume-nocopy"}).value_or(false);
    } else if (type == "tmpfs") {
        volume.kind = Volume::Kind::Tmpfs;
        volume.options = tmpfs_options();
        if (const auto size = options.take({"tmpfs-size"}); size && *size != "0") {
            volume.options.push_back(fmt::format("size={}", parse_size(*size)));
        }
        if (const auto mode = options.take({"tmpfs-mode"})) {
            add_tmpfs_option("mode=" + *mode, volume);
        }
    } else {
        throw Error::bad_input("graft cannot honour type={}", type)
            .with_hint("use bind, volume or tmpfs");
    }
    options.require_all_taken();
    return volume;
}

Volume parse_tmpfs(const std::string& text) {
    const Cut parts = cut(text, ":");
    Volume volume{.target = parse_target(parts.before),
                  .kind = Volume::Kind::Tmpfs,
                  .options = tmpfs_options()};
    for (const std::string_view option : split(parts.after.empty() ? "rw" : parts.after, ',')) {
        add_tmpfs_option(option, volume);
    }
    return volume;
}

Strings as_flag(const Volume& volume) {
    const std::string& target = volume.target.str();
    if (volume.kind == Volume::Kind::Tmpfs) {
        return {"--tmpfs", fmt::format("{}:{}{}", target, join(volume.options, ","),
                                       volume.read_only ? ",ro" : "")};
    }
    if (volume.kind == Volume::Kind::Bind) {
        return {"-v", fmt::format("{}:{}{}", volume.host.native(), target,
                                  volume.read_only ? ":ro" : "")};
    }
    return {"--mount", fmt::format("type=volume,target={}{}{}{}", target,
                                   volume.name.empty() ? "" : ",source=" + volume.name,
                                   volume.read_only ? ",readonly" : "",
                                   volume.is_seeded ? "" : ",volume-nocopy")};
}

void require_volume_name(std::string_view name) {
    if (name.size() < 2 || !is_alphanumeric(name.front()) || !is_word(name, "_.-")) {
        throw Error::bad_input("'{}' is not a volume's name", name)
            .with_hint(
                "use two or more letters, digits, '_', '.' and '-'; a path of the host starts with / or .");
    }
}

std::map<ImagePath, Volume> by_target(const std::vector<Volume>& volumes) {
    std::map<ImagePath, Volume> ordered;
    for (const Volume& volume : volumes) {
        ordered[volume.target] = volume;
    }
    return ordered;
}

}  // namespace graft
