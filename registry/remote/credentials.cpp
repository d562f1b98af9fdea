#include "registry/remote/credentials.hpp"

#include <sstream>

#include "registry/reference.hpp"
#include "support/json.hpp"
#include "support/os/atomic_file.hpp"
#include "support/os/process.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

fs::path docker_config_path() {
    const fs::path home = environment_variable("HOME").value_or("/");
    const fs::path directory = environment_variable("DOCKER_CONFIG").value_or(home / ".docker");
    return directory / "config.json";
}

/// The key under which Docker files a registry's login.
std::string docker_key(const std::string& registry) {
    return registry == kDockerHub ? "https://index.docker.io/v1/" : registry;
}

/// Go's decoder matches the names of fields in any case, and so Docker does.
const Json& field(const Json& object, const std::string& name) {
    const Json& exact = member(object, name);
    for (const auto& item : object.items()) {
        if (exact.is_null() && !item.value().is_null() && to_lower(item.key()) == to_lower(name)) {
            return item.value();
        }
    }
    return exact;
}

std::string text_field(const Json& object, const std::string& name) {
    const Json& value = field(object, name);
    return value.is_null() ? "" : value.get<std::string>();
}

/// Keys are hosts, or URLs in older files, with or without a scheme.
bool is_key_of(std::string_view key, const std::string& registry) {
    const Cut url = cut(key, "://");
    return canonical_registry(cut(url.found ? url.after : url.before, "/").before) == registry;
}

const Json& entry_for(const Json& table, const std::string& registry) {
    const Json& exact = member(table, docker_key(registry));
    if (exact.is_null() && table.is_object()) {
        for (const auto& item : table.items()) {
            if (is_key_of(item.key(), registry)) {
                return item.value();
            }
        }
    }
    return exact;
}

std::optional<Credentials> from_auths(const Json& config, const std::string& registry) {
    const Json& entry = entry_for(field(config, "auths"), registry);
    Credentials found{.username = text_field(entry, "username"),
                      .password = text_field(entry, "password"),
                      .identity_token = text_field(entry, "identitytoken"),
                      .registry_token = text_field(entry, "registrytoken")};
    if (const auto encoded = text_field(entry, "auth"); !encoded.empty()) {
        const std::string pair = from_base64(join(split_fields(encoded), "")).value_or("");
        const Cut parts = cut(pair, ":");
        if (!parts.found) {
            throw Error::bad_input("the stored login for {} is not USER:PASSWORD in base64",
                                   registry)
                .with_hint("run 'graft login {}' to replace it", registry);
        }
        found.username = parts.before;
        found.password = cut(parts.after, std::string(1, '\0')).before;
    }
    if (found.username.empty() && found.identity_token.empty() && found.registry_token.empty()) {
        return std::nullopt;
    }
    return found;
}

/// The credential helper that serves `registry`; empty if there is none.
std::string helper_for(const Json& config, const std::string& registry) {
    const Json& own = entry_for(field(config, "credHelpers"), registry);
    const auto suffix = own.is_null() ? text_field(config, "credsStore") : own.get<std::string>();
    return suffix.empty() ? "" : "docker-credential-" + suffix;
}

Error helper_failure(const std::string& helper, const CommandResult& result) {
    // Helpers explain themselves on stdout, but a reply there would hold the secret.
    const std::string_view said = result.out.starts_with('{') ? std::string_view() : result.out;
    return Error::failed("{} failed with status {}: {}{}", helper, result.status, trim(said),
                         trim(result.err))
        .with_hint("fix that helper, or remove it from {}", docker_config_path().native());
}

std::optional<Credentials> from_helper_reply(const Json& reply) {
    const auto user = text_field(reply, "Username");
    const auto secret = text_field(reply, "Secret");
    if (secret.empty()) {
        return std::nullopt;
    }
    return user == "<token>" ? Credentials{.identity_token = secret}
                             : Credentials{.username = user, .password = secret};
}

std::optional<Credentials> from_helper(const std::string& helper, const std::string& registry) {
    const auto result = run_command({.arguments = {helper, "get"}, .input = docker_key(registry)});
    if (result.status != 0) {
        if (contains(result.out, "credentials not found")) {  // the protocol's word for a miss
            return std::nullopt;
        }
        throw helper_failure(helper, result);
    }
    return decode_json(result.out, "the reply of " + helper, ErrorKind::Failed, from_helper_reply);
}

fs::path write_docker_config(const Json& config) {
    make_directories(docker_config_path().parent_path());
    // Through a link, if the file is one: dotfile managers make it so.
    fs::path path = fs::weakly_canonical(docker_config_path());
    replace_file(path, pretty_json(config), Durability::Synced, 0600);
    return path;
}

template <typename Use>
auto with_docker_config(const Use& use) {
    const fs::path path = docker_config_path();
    const std::string text = path_exists(path) ? read_text_file(path) : "";
    try {
        Json config;  // read as a stream, since Docker ignores what follows it
        std::istringstream(trim(text).empty() ? "{}" : text) >> config;
        return use(config);
    } catch (const Json::exception& cause) {
        throw malformed_json(cause, path.native(), ErrorKind::BadInput);
    }
}

}  // namespace

std::string Credentials::basic() const {
    return "Basic " + to_base64(username + ":" + password);
}

std::optional<Credentials> find_credentials(const std::string& registry) {
    if (const auto text = environment_variable("DOCKER_AUTH_CONFIG")) {
        if (auto found =
                decode_json(*text, "DOCKER_AUTH_CONFIG", ErrorKind::BadInput,
                            [&](const Json& json) { return from_auths(json, registry); })) {
            return found;
        }
    }
    return with_docker_config([&](const Json& config) {
        const std::string helper = helper_for(config, registry);
        auto found = helper.empty() ? std::nullopt : from_helper(helper, registry);
        return found ? found : from_auths(config, registry);
    });
}

std::string save_credentials(const std::string& registry, const Credentials& credentials) {
    return with_docker_config([&](Json config) {
        const std::string helper = helper_for(config, registry);
        const Json auths = field(config, "auths");
        config["auths"] = auths;
        Json& entry = config["auths"][docker_key(registry)] = Json::object();
        if (helper.empty()) {
            entry["auth"] = to_base64(credentials.username + ":" + credentials.password);
        } else {
            const auto result =
                run_command({.arguments = {helper, "store"},
                             .input = compact_json({{"ServerURL", docker_key(registry)},
                                                    {"Username", credentials.username},
                                                    {"Secret", credentials.password}})});
            if (result.status != 0) {
                throw helper_failure(helper, result);
            }
        }
        const fs::path path = write_docker_config(config);
        return helper.empty() ? path.string() : helper;
    });
}

void remove_credentials(const std::string& registry) {
    with_docker_config([&](Json config) {
        if (const std::string helper = helper_for(config, registry);
            !helper.empty() && from_helper(helper, registry)) {
            const auto result =
                run_command({.arguments = {helper, "erase"}, .input = docker_key(registry)});
            if (result.status != 0) {
                throw helper_failure(helper, result);
            }
        }
        const Json before = config;
        for (const auto& table : before.items()) {
            for (const auto& item : table.value().items()) {
                if (to_lower(table.key()) == "auths" && is_key_of(item.key(), registry)) {
                    config[table.key()].erase(item.key());
                }
            }
        }
        if (config != before) {
            write_docker_config(config);
        }
    });
}

}  // namespace graft
