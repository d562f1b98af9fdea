#include "runtime/volume.hpp"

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
        volume.host = fs::absolute(directory / source).lexically_normal();
        if (std::error_code absent; source.empty() || !fs::exists(volume.host, absent)) {
            throw Error::not_found("the source '{}' does not exist", source)
                .with_hint("make it first, or use -v, which does");
        }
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
            volume.options.push_back("mode=" + *mode);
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
        if (!is_one_of(cut(option, "=").before,
                       {"ro", "rw", "exec", "noexec", "suid", "nosuid", "dev", "nodev", "noatime",
                        "relatime", "size", "mode", "uid", "gid", "nr_inodes"})) {
            throw Error::bad_input("graft cannot honour '{}'", option)
                .with_hint("write one such as /tmp:exec,size=1g");
        }
        volume.options.emplace_back(option);
    }
    return volume;
}

Strings as_flag(const Volume& volume) {
    const std::string& target = volume.target.str();
    if (volume.kind == Volume::Kind::Tmpfs) {
        return {"--tmpfs", fmt::format("{}:{}{}", target, join(volume.options, ","),
                                       volume.read_only ? ",ro" : "")};
    }
    const std::string source =
        volume.kind == Volume::Kind::Bind ? volume.host.native() : volume.name;
    return {"-v", source.empty()
                      ? target
                      : fmt::format("{}:{}{}", source, target, volume.read_only ? ":ro" : "")};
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
