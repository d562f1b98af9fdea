#include "dockerfile/mount_options.hpp"

#include "support/error.hpp"
#include "support/text/option_list.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

class MountParser {
public:
    MountParser(std::string_view text, const InstructionScope& scope)
        : options_(text), scope_(&scope) {
        options_.change_values(scope.expand);
        target_ = options_.take({"target", "dst", "destination"}).value_or("");
        if (const auto is_writable = options_.take_switch({"rw", "readwrite"})) {
            read_only_ = !*is_writable;
        }
        if (const auto is_read_only = options_.take_switch({"ro", "readonly"})) {
            read_only_ = is_read_only;
        }
    }

    void add_to(RunStep& step) {
        const std::string type = to_lower(options_.take({"type"}).value_or("bind"));
        if (type == "bind") {
            step.file_mounts.push_back(bind());
        } else if (type == "cache") {
            step.file_mounts.push_back(cache());
        } else if (type == "tmpfs") {
            step.tmpfs_mounts.push_back(tmpfs());
        } else if (type == "secret") {
            step.secret_mounts.push_back(secret());
        } else if (type == "ssh") {
            step.ssh_mounts.push_back(ssh(step.ssh_mounts.size()));
        } else {
            throw Error::bad_input("'{}' is not a type of mount", type)
                .with_hint("use bind, cache, tmpfs, secret or ssh");
        }
        options_.require_all_taken();
    }

private:
    [[nodiscard]] ImagePath target() const {
        ImagePath path = scope_->workdir.navigate(target_);
        if (target_.empty() || path.is_root()) {
            throw Error::bad_input("a mount needs a target other than /");
        }
        return path;
    }

    std::uint32_t id(std::string_view key) {
        const std::string text = options_.take({key}).value_or("0");
        const auto number = parse_unsigned(text);
        if (!number || *number >= UINT32_MAX) {
            throw Error::bad_input("'{}' is not a user's or a group's number", text);
        }
        return static_cast<std::uint32_t>(*number);
    }

    template <typename Mount>
    Mount with_mode_and_owner(Mount mount) {
        if (const auto mode = options_.take({"mode"})) {
            mount.mode = parse_octal_mode(*mode);
        }
        mount.owner = {.uid = id("uid"), .gid = id("gid")};
        return mount;
    }

    FileMount files(bool is_read_only_by_default) {
        const std::string from = options_.take({"from"}).value_or("");
        return {.target = target(),
                .read_only = read_only_.value_or(is_read_only_by_default),
                .from = from.empty() ? std::nullopt : std::optional(scope_->find_origin(from)),
                .source = ImagePath().navigate(options_.take({"source", "src"}).value_or(""))};
    }

    FileMount bind() {
        FileMount mount = files(true);
        mount.from = mount.from.value_or(FromContext());
        return mount;
    }

    /// A private cache is given to one command at a time, as a locked one is.
    FileMount cache() {
        const std::string sharing = to_lower(options_.take({"sharing"}).value_or("shared"));
        if (!is_one_of(sharing, {"shared", "private", "locked"})) {
            throw Error::bad_input("'{}' is not a way of sharing", sharing)
                .with_hint("use shared, private or locked");
        }
        FileMount mount = files(false);
        const std::string name = options_.take({"id"}).value_or("");
        mount.cache = with_mode_and_owner(
            MountedCache{.id = name.empty() ? ImagePath().navigate(target_).str() : name,
                         .is_shared = sharing == "shared"});
        return mount;
    }

    Volume tmpfs() {
        Volume volume{.target = target(),
                      .read_only = read_only_.value_or(false),
                      .kind = Volume::Kind::Tmpfs,
                      .options = {"nosuid"}};
        if (const auto size = options_.take({"size"}); size && *size != "0") {
            volume.options.push_back(fmt::format("size={}", parse_size(*size)));
        }
        return volume;
    }

    SecretMount secret() {
        SecretMount mount{.id = options_.take({"id", "source", "src"}).value_or(""),
                          .file = target_.empty() ? std::nullopt : std::optional(target()),
                          .variable = options_.take({"env"}).value_or(""),
                          .required = options_.take_switch({"required"}).value_or(false)};
        if (mount.id.empty() && mount.file) {
            mount.id = mount.file->name();
        }
        if (mount.id.empty()) {
            throw Error::bad_input("a secret's mount needs an id or a target");
        }
        if (!mount.file && mount.variable.empty()) {
            mount.file = ImagePath::parse("/run/secrets") / mount.id;
        }
        return with_mode_and_owner(std::move(mount));
    }

    SshMount ssh(std::size_t number) {
        const std::string name = options_.take({"id"}).value_or("");
        return with_mode_and_owner(SshMount{
            .id = name.empty() ? "default" : name,
            .socket = target_.empty()
                          ? ImagePath::parse(fmt::format("/run/buildkit/ssh_agent.{}", number))
                          : target(),
            .required = options_.take_switch({"required"}).value_or(false)});
    }

    OptionList options_;
    const InstructionScope* scope_;
    std::string target_;
    std::optional<bool> read_only_;
};

}  // namespace

void add_run_mount(std::string_view text, const InstructionScope& scope, RunStep& step) {
    if (text.size() > 1 && contains("\"'", text.front()) && text.back() == text.front()) {
        text = text.substr(1, text.size() - 2);
    }
    in_context("--mount", [&] { MountParser(text, scope).add_to(step); });
}

}  // namespace graft
