#include "registry/reference.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::size_t kMaxNameLength = 255;
constexpr std::size_t kMaxTagLength = 128;

/// `[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*`
bool is_path_part(std::string_view part) {
    if (part != to_lower(part)) {
        return false;
    }
    while (!consume_word(part, "").empty()) {
        if (part.empty()) {
            return true;
        }
        if (!consume_prefix(part, ".") && !consume_prefix(part, "__") &&
            !consume_prefix(part, "_")) {
            part.remove_prefix(std::min(part.find_first_not_of('-'), part.size()));
        }
    }
    return false;
}

/// Docker takes a capital for a sign of a host too. But hosts are kept in lower case, so
/// ROCm/pytorch would be written to a lock as a name that reads back as Docker Hub's.
bool looks_like_host(std::string_view part) {
    return contains(part, '.') || contains(part, ':') || to_lower(part) == "localhost";
}

}  // namespace

std::string canonical_registry(std::string_view host) {
    const std::string lower = to_lower(host);
    const bool is_alias = lower == "index.docker.io" || lower == "registry-1.docker.io";
    return is_alias ? std::string(kDockerHub) : lower;
}

void require_valid_registry(std::string_view host) {
    std::string_view rest = host;
    const bool named = consume_prefix(rest, "[")
                           ? !consume_word(rest, ":").empty() && consume_prefix(rest, "]")
                           : !consume_word(rest, ".-").empty();
    const bool port_ok = !consume_prefix(rest, ":") || consume_number(rest).value_or(65536) < 65536;
    if (host.starts_with('.')) {
        throw Error::bad_input("'{}' starts a path, and not the name of a registry", host)
            .with_hint("check that the path exists; an image in a directory is written oci:DIR");
    }
    if (!named || !port_ok || !rest.empty()) {
        throw Error::bad_input("'{}' is not a registry's host", host)
            .with_hint("write HOST or HOST:PORT, without a scheme");
    }
}

void require_valid_tag(std::string_view tag) {
    if (!is_word(tag, "._-") || contains(".-", tag.front()) || tag.size() > kMaxTagLength) {
        throw Error::bad_input("'{}' is not a valid tag", tag)
            .with_hint(
                "a tag has up to 128 letters, digits, '_', '.' and '-', and does not start "
                "with '.' or '-'");
    }
}

std::optional<UnixTime> date_in_tag(std::string_view tag) {
    std::optional<UnixTime> date;
    while (!tag.empty()) {
        const std::string_view word = consume_word(tag, "");
        tag.remove_prefix(word.empty() ? 1 : 0);
        if (word.starts_with("20") &&
            (word.size() == 8 || word.size() == 12 || word.size() == 14)) {
            const std::string digits = std::string(word) + "000000";
            const auto part = [&](std::size_t start) { return digits.substr(start, 2); };
            const auto time = parse_rfc3339(fmt::format("20{}-{}-{}T{}:{}:{}Z", part(2), part(4),
                                                        part(6), part(8), part(10), part(12)));
            date = time ? time : date;
        }
    }
    return date;
}

RepositoryName RepositoryName::parse(std::string_view text) {
    RepositoryName name{.registry = std::string(kDockerHub), .path = std::string(text)};
    if (const Cut first = cut(text, "/"); first.found && looks_like_host(first.before)) {
        require_valid_registry(first.before);
        name = {.registry = canonical_registry(first.before), .path = std::string(first.after)};
    }
    if (!std::ranges::all_of(split(name.path, '/'), is_path_part) ||
        name.str().size() > kMaxNameLength) {
        throw Error::bad_input("'{}' is not a valid image name", text)
            .with_hint(
                "write [HOST/]PATH[:TAG], with lower-case letters, digits and single "
                "separators in the path");
    }
    if (name.registry == kDockerHub && !contains(name.path, '/')) {
        name.path = "library/" + name.path;
    }
    return name;
}

std::string RepositoryName::familiar() const {
    // A first part with a dot would be read back as a host.
    if (registry != kDockerHub || looks_like_host(cut(path, "/").before)) {
        return str();
    }
    const Cut first = cut(path, "/");
    return first.before == "library" && !contains(first.after, '/') ? std::string(first.after)
                                                                    : path;
}

std::string Selector::suffix() const {
    return (tag.empty() ? "" : ":" + tag) + (digest ? "@" + digest->str() : "");
}

Reference Reference::parse(std::string_view text) {
    if (contains(text, "://")) {
        throw Error::bad_input("an image name cannot be a URL")
            .with_hint("write [HOST/]PATH[:TAG], without a scheme such as https://");
    }
    auto [name, digest, has_digest] = cut(text, "@");
    Selector selector;
    if (has_digest) {
        selector.digest = Digest::parse(digest);
    }
    if (const Cut tag = cut_last(name, ":"); tag.found && !contains(tag.after, '/')) {
        require_valid_tag(tag.after);
        selector.tag = tag.after;
        name = tag.before;
    }
    return {.repository = RepositoryName::parse(name), .selector = std::move(selector)};
}

}  // namespace graft
