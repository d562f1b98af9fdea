#include "cli/flags/build_flags.hpp"

#include "cli/flags/values.hpp"
#include "dockerfile/values.hpp"
#include "support/text/option_list.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Errors quote only the id, since the rest of `text` may hold the secret by mistake.
std::pair<std::string, std::string> read_secret(std::string_view text) {
    std::map<std::string_view, std::string> options;
    for (const std::string_view option : split(text, ',')) {
        const Cut parts = cut(option, "=");
        options[parts.before == "source" ? "src" : parts.before] = parts.after;
    }
    const std::string id = options["id"];
    const std::string file = options["src"];
    const std::string variable = options["env"];
    const bool is_variable = options["type"] == "env" || !variable.empty();
    constexpr std::size_t kKnownOptions = 4;
    if (id.empty() || options.size() > kKnownOptions ||
        (!is_variable && !options["type"].empty() && options["type"] != "file")) {
        throw Error::bad_input("it takes id=ID,src=FILE or id=ID,env=VARIABLE");
    }
    const std::string source = file.empty() ? id : file;
    const Variables host = host_environment();
    const auto found = host.find(variable.empty() ? source : variable);
    if (found != host.end() && (is_variable || file.empty())) {
        return {id, found->second};
    }
    if (is_variable) {
        throw Error::bad_input("the variable for '{}' is not set", id);
    }
    return {id, read_file(source)};
}

std::pair<std::string, fs::path> find_agent(std::string_view text) {
    const Cut parts = cut(text, "=");
    const std::string socket =
        parts.found ? std::string(parts.after) : environment_variable("SSH_AUTH_SOCK").value_or("");
    if (std::error_code absent; !fs::is_socket(socket, absent)) {
        throw Error::bad_input("'{}' needs the socket of an SSH agent, and {} is none",
                               parts.before, parts.found ? socket : "SSH_AUTH_SOCK")
            .with_hint("start one with 'eval $(ssh-agent)', and give it the key with 'ssh-add'");
    }
    return {std::string(parts.before), fs::canonical(socket)};
}

/// A bare name stands for a registry's.
OptionList cache_options(const std::string& text) {
    return OptionList(contains(text, '=') ? text : "type=registry,ref=" + text);
}

/// `directory_key` is the option that names a layout.
Location take_cache_location(OptionList& options, std::string_view directory_key) {
    const std::string type = options.take({"type"}).value_or("");
    if (type != "registry" && type != "local") {
        throw Error::bad_input("graft cannot honour type={}", type)
            .with_hint("write type=registry,ref=NAME, or type=local,{}=DIRECTORY", directory_key);
    }
    const std::string_view key = type == "local" ? directory_key : "ref";
    const std::string name = options.take({key}).value_or("");
    if (name.empty()) {
        throw Error::bad_input("type={} needs {}=", type, key);
    }
    if (type == "local") {
        return {.place = InLayout{name},
                .selector = {.tag = options.take({"tag"}).value_or("latest")}};
    }
    const auto [repository, selector] = Reference::parse(name);
    return {.place = InRegistry{repository}, .selector = selector};
}

Location parse_cache_source(const std::string& text) {
    OptionList options = cache_options(text);
    Location location = take_cache_location(options, "src");
    options.require_all_taken();
    return location;
}

CacheDestination parse_cache_destination(const std::string& text) {
    OptionList options = cache_options(text);
    const Location location = take_cache_location(options, "dest");
    require_no_digest(location.selector, location.str());
    const std::string mode = options.take({"mode"}).value_or("min");
    if (mode != "min" && mode != "max") {
        throw Error::bad_input("the mode is min or max");
    }
    // A cache is always an image with OCI's types, which only graft reads.
    options.take_switch({"image-manifest"});
    options.take_switch({"oci-mediatypes"});
    const bool may_fail = options.take_switch({"ignore-error"}).value_or(false);
    options.require_all_taken();
    return {.location = location, .has_all_stages = mode == "max", .may_fail = may_fail};
}

}  // namespace

void declare_build_options(CommandLine& line, BuildOptions& options) {
    CommandOptions& commands = options.commands;
    line.negation("--no-cache", "Run every command of the build again", commands.use_cache);
    line.flag("--network MODE", "For those commands: host (the default) or none",
              into(commands.network, parse_build_network));
    line.repeatable("--secret id=ID,src=FILE",
                    "For a Dockerfile's RUN --mount; env=NAME takes a variable (repeatable)",
                    [&commands](const std::string& text) {
                        const auto [id, value] = read_secret(text);
                        commands.secrets[id] = value;
                    });
    line.repeatable(
        "--ssh ID[=SOCKET]", "An SSH agent for RUN --mount, such as default (repeatable)",
        [&commands](const std::string& text) { commands.ssh_agents.insert(find_agent(text)); });
    line.add(filtered(container_flags(commands.container, "."), [](const Flag& flag) {
        return is_one_of(flag.name, {"add-host", "shm-size", "ulimit"});
    }));
    line.repeatable("--cache-from NAME", "Take steps' results from a registry's cache (repeatable)",
                    [&options](const std::string& text) {
                        options.cache_from.push_back(parse_cache_source(text));
                    });
    line.repeatable("--cache-to NAME",
                    "Keep them there; type=registry,ref=NAME,mode=max keeps all stages'",
                    [&options](const std::string& text) {
                        options.cache_to.push_back(parse_cache_destination(text));
                    });
}

}  // namespace graft
