#include "cli/flags/values.hpp"

#include "support/text/strings.hpp"

namespace graft {

std::chrono::seconds parse_age(const std::string& text) {
    if (is_digit(text.back())) {  // "30" meant as days would remove nearly everything
        throw Error::bad_input("'{}' needs a unit", text)
            .with_hint("write one such as 12h, 30d or 4w");
    }
    return parse_duration(text);
}

std::size_t parse_count(const std::string& text, std::size_t least, std::size_t most) {
    if (const auto number = parse_unsigned(text); number && *number >= least && *number <= most) {
        return *number;
    }
    throw Error::bad_input("'{}' is not a whole number from {} to {}", text, least, most);
}

CommandLine::Parser count_into(std::size_t& target, std::size_t least, std::size_t most) {
    return into(target, [=](const std::string& text) { return parse_count(text, least, most); });
}

std::pair<std::string, std::string> parse_assignment(const std::string& text,
                                                     std::string_view form) {
    const Cut parts = cut(text, "=");
    if (!parts.found) {
        throw Error::bad_input("'{}' is not {}", text, form);
    }
    return {std::string(parts.before), std::string(parts.after)};
}

std::pair<std::string, std::string> parse_label(const std::string& text) {
    const Cut parts = cut(text, "=");
    if (parts.before.empty()) {
        throw Error::bad_input("'{}' is not NAME=VALUE", text);
    }
    return {std::string(parts.before), std::string(parts.after)};
}

RepositoryName parse_repository(const std::string& text) {
    const Location location = Location::parse(text);
    const auto* remote = std::get_if<InRegistry>(&location.place);
    if (remote == nullptr || !location.selector.empty()) {
        throw Error::bad_input("'{}' is not a repository in a registry", text)
            .with_hint("leave out any tag; 'images' lists local images, and 'rmi' removes them");
    }
    return remote->name;
}

Reference parse_local_name(const std::string& text) {
    std::string_view name = text;
    if (name.starts_with("oci:") || name.starts_with("docker-archive:") ||
        name.starts_with("docker-daemon:")) {
        throw Error::bad_input("'{}' is not a name in the local store", text)
            .with_hint("write NAME[:TAG]; 'build -o' and 'copy' write to other places");
    }
    consume_prefix(name, "local:");
    return Reference::parse(name);
}

void require_no_digest(const Selector& selector, const std::string& name) {
    if (selector.digest) {
        throw Error::bad_input("a new image cannot be named {}", name)
            .with_hint("leave out the digest");
    }
}

bool names_a_yaml_file(const std::string& name) {
    const std::string lower = to_lower(name);
    return lower.ends_with(".yaml") || lower.ends_with(".yml");
}

bool names_a_recipe(const std::string& name) {
    return names_a_yaml_file(name) ||
           (name.find_first_of("/:@") == std::string::npos && name != "." && name != "..");
}

bool names_a_json_file(const std::string& name) {
    return to_lower(name).ends_with(".json");
}

std::optional<UnixTime> source_date_epoch() {
    constexpr std::uint64_t kEndOfYear9999 = 253'402'300'799;
    const auto text = environment_variable("SOURCE_DATE_EPOCH");
    if (!text) {
        return std::nullopt;
    }
    const auto seconds = parse_unsigned(trim(*text));
    if (!seconds || *seconds > kEndOfYear9999) {
        throw Error::bad_input("SOURCE_DATE_EPOCH is '{}'", *text)
            .with_hint("set it to a number of seconds since 1970, or unset it");
    }
    return static_cast<UnixTime>(*seconds);
}

}  // namespace graft
