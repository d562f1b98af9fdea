#include "runtime/process_spec.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/os/process.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

void assign(std::string_view text, EnvList& env) {
    const Cut parts = cut(text, "=");
    const std::string name(parts.before);
    if (name.empty() || name.find_first_of(" \t") != std::string::npos) {
        throw Error::bad_input("'{}' is not a variable's name", name).with_hint("write NAME=VALUE");
    }
    if (parts.found) {
        env = overlay_env(std::move(env), {{name, std::string(parts.after)}});
    } else if (const Variables host = host_environment(); host.contains(name)) {
        env = overlay_env(std::move(env), {{name, host.at(name)}});
    } else {
        std::erase_if(env, [&](const auto& variable) { return variable.first == name; });
    }
}

void assign_from_file(const fs::path& file, EnvList& env) {
    const std::string text = read_text_file(file);
    require_size_within(text.size(), kMiB, file.native());
    for (std::size_t number = 1; std::string_view line : split_lines(text)) {
        line = trim(line);  // Docker would make unseen spaces part of the value
        if (!line.empty() && !line.starts_with('#')) {
            in_context(fmt::format("{}:{}", file.lexically_normal().native(), number),
                       [&] { assign(line, env); });
        }
        ++number;
    }
}

}  // namespace

ProcessDefaults ProcessDefaults::of(const RunSettings& image) {
    return {.env = overlay_env(image.env, {{"PATH", image.search_path()}}),
            .user = image.user,
            .workdir = image.workdir};
}

ProcessDefaults ProcessDefaults::overridden(const ProcessOptions& options) const {
    ProcessDefaults changed = *this;
    for (const fs::path& file : options.env_files) {
        in_context("--env-file", [&] { assign_from_file(file, changed.env); });
    }
    for (const std::string& assignment : options.env) {
        in_context("--env", [&] { assign(assignment, changed.env); });
    }
    changed.user = options.user.empty() ? user : options.user;
    changed.workdir = options.workdir.empty() ? workdir : options.workdir;
    return changed;
}

ProcessSpec plan_process(Strings command, const ProcessDefaults& settings, bool terminal,
                         const RootedDirectory& root, const Sandbox& sandbox) {
    const AccountFiles files = root.accounts();
    Account named = in_context("the user", [&] { return resolve_account(files, settings.user); });
    for (const std::string& group : settings.groups) {
        named.groups.push_back(
            in_context("--group-add", [&] { return resolve_group(files, group); }));
    }
    Account account = named;
    const std::uint32_t limit = sandbox.tree_format().id_limit;
    if (sandbox.has_single_id()) {
        account = {.home = account.home};
    } else if (const auto highest = std::max(account.owner.uid, std::ranges::max(account.groups));
               highest >= limit) {
        throw Error::bad_input("the user or group {} is beyond your {} subordinate ids", highest,
                               limit - 1)
            .with_hint(
                "widen the ranges in /etc/subuid and /etc/subgid, or set GRAFT_ID_MAPPING=single");
    }
    EnvList env{{"HOME", account.home}};
    if (terminal) {
        env.emplace_back("TERM", "xterm");
    }
    return {.command = std::move(command),
            .env = overlay_env(std::move(env), settings.env),
            .workdir = ImagePath().navigate(settings.workdir),
            .account = std::move(account),
            .named_account = std::move(named),
            .terminal = terminal};
}

void require_possible_user(const std::string& user, const std::string& usual,
                           const RootedDirectory& root, const Sandbox& sandbox) {
    if (!sandbox.has_single_id() || user.empty()) {
        return;
    }
    const AccountFiles files = root.accounts();
    const std::uint32_t uid =
        in_context("the user", [&] { return resolve_account(files, user); }).owner.uid;
    if (uid != 0 && uid != sandbox.single_user() &&
        uid != resolve_account(files, usual).owner.uid) {
        throw Error::bad_input("graft cannot honour --user {} with a single id", user)
            .with_hint(
                "give your own id, or leave it out: root in the container is you; 'graft doctor' says how to get more ids");
    }
}

}  // namespace graft
