#include <fmt/core.h>

#include <utility>

#include "recipe/checks/parsers.hpp"
#include "recipe/host_paths.hpp"
#include "recipe/keys/keys.hpp"
#include "recipe/shipped.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The paths in an extended recipe's options start at its own directory, and those in a parameter
/// start where the parameter is set.
void refuse_ambiguous_path(const Value& options, std::string_view previous, std::string_view word) {
    const Cut variable = cut(word, "${{");
    const std::string_view flag = word.starts_with('-') ? cut(word, "=").before : previous;
    if (options.directory().empty() || !variable.found ||
        !is_one_of(flag, {"-v", "--volume", "--mount", "--env-file", "--security-opt"}) ||
        (!variable.before.empty() && !variable.before.ends_with('='))) {
        return;
    }
    const std::string path = options.expand(word.substr(variable.before.size()));
    if (!path.starts_with('/')) {
        throw options
            .error("{} gets '{}' from a variable, in a recipe from another directory", flag, path)
            .with_hint("make the path absolute, or give 'options' in the extending recipe");
    }
}

/// Options are cut into words before look-up, so that a value can never become another option.
Strings option_words(const Value& options) {
    std::string text;
    std::string_view rest = options.raw_text();
    for (Cut open = cut(rest, "${{"); contains(open.after, "}}"); open = cut(rest, "${{")) {
        const Cut close = cut(open.after, "}}");
        text.append(open.before).append("${{").append(trim(close.before)).append("}}");
        rest = close.after;
    }
    auto words = options.blamed([&] { return split_shell_words(text.append(rest)); });
    std::string previous;
    for (std::string& word : words) {
        refuse_ambiguous_path(options, previous, word);
        previous = std::exchange(word, options.expand(word));
    }
    return words;
}

void require_fit_for_checks(const ContainerOptions& options) {
    if (!options.ports.empty() || options.network == Network::Bridge) {
        throw Error::bad_input("a check takes neither -p nor --network bridge")
            .with_hint("it has a loopback of its own, or else --network host");
    }
    if (options.host_pid) {
        throw Error::bad_input(
            "a check does not take --pid host, since its processes must end with it");
    }
}

/// A candidate's runner may have the same checkout in another place, or be this very machine.
void add_host_path(const std::string& text, const SuiteContext& context, CheckMount& mount) {
    const fs::path path = (context.directory / text).lexically_normal();
    mount.paths.push_back(path);
    if (path.is_relative()) {
        mount.paths.push_back(fs::absolute(path).lexically_normal());
    }
}

CheckMount host_mount(const Value& list, const SuiteContext& context) {
    CheckMount mount;
    for (const Value& item : list.items()) {
        const Value source = item.is_map() ? keys::kSplit.read(item).require("split") : item;
        for (const std::string& path : item.words()) {
            add_host_path(host_path(source, path), context, mount);
        }
    }
    if (mount.paths.empty()) {
        throw list.error("'host' is empty").with_hint("give it a path");
    }
    return mount;
}

CheckMount copy_of(const Value& value, const SuiteContext& context) {
    const std::string text = value.nonempty_text();
    std::string_view rest = text;
    if (consume_prefix(rest, kShippedFilePrefix)) {
        value.blamed([&] { return shipped_file(rest); });
        return {.kind = CheckMount::Kind::Shipped, .paths = {std::string(rest)}};
    }
    if (consume_prefix(rest, kInputTreePrefix)) {
        const Cut parts = cut(rest, "/");
        const auto field = [&](std::string_view name) {
            return value.expand(fmt::format("${{{{ inputs.{}.{} }}}}", parts.before, name));
        };
        return {.kind = CheckMount::Kind::Git,
                .paths = {std::string(parts.after)},
                .repository = field("url"),
                .commit = field("commit")};
    }
    CheckMount mount{.kind = CheckMount::Kind::Copy};
    add_host_path(host_path(value), context, mount);
    return mount;
}

}  // namespace

Strings parse_shell(const Value& container) {
    const Value shell = keys::kContainer.read(container)["shell"];
    if (!shell.is_list() && !shell.items().empty()) {
        throw shell.error("'shell' must be a list").with_hint("write one such as [/bin/bash, -ec]");
    }
    return shell.items().empty() ? Strings{"/bin/sh", "-ec"} : shell.texts();
}

std::vector<CheckMount> parse_mounts(const Value& list, const SuiteContext& context) {
    std::vector<CheckMount> mounts;
    for (const Value& item : list.items()) {
        const Fields fields = keys::kMount.read(item);
        if (fields.find("from").has_value() == fields.find("host").has_value()) {
            throw item.error("a mount has either 'from' or 'host'")
                .with_hint("'from' gives a throw-away copy, and 'host' the host's own files");
        }
        CheckMount& mount =
            mounts.emplace_back(fields.find("from") ? copy_of(fields["from"], context)
                                                    : host_mount(fields["host"], context));
        mount.to = fields.require("to").parsed(ImagePath::parse);
        mount.optional = fields.flag_or("optional", false);
        mount.read_only = fields.flag_or("read-only", false);
        if (mount.to.is_root()) {
            throw fields["to"].error("a mount cannot replace /");
        }
    }
    return mounts;
}

ContainerSettings parse_container(const Value& map, const SuiteContext& context) {
    const Fields fields = keys::kContainer.read(map);
    const std::string_view elsewhere = fields["options"].directory();
    ContainerSettings settings{
        .env = parse_env(fields["env"]),
        .secrets = parse_secrets(fields["secrets"]),
        .mounts = parse_mounts(fields["mounts"], context),
        .flags = option_words(fields["options"]),
        .directory = elsewhere.empty() ? context.directory : context.directory / elsewhere};
    fields["options"].blamed([&] {
        apply_container_flags(settings.flags, settings.directory, settings.options);
        require_fit_for_checks(settings.options);
    });
    return settings;
}

}  // namespace graft
