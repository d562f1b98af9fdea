#include "registry/location.hpp"

#include <fmt/core.h>

#include "support/error.hpp"
#include "support/overloaded.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

Location parse_layout(std::string_view text, const std::filesystem::path& working_directory) {
    Selector selector;
    if (const Cut pinned = cut_last(text, "@"); pinned.after.starts_with("sha256:")) {
        selector.digest = Digest::parse(pinned.after);
        text = pinned.before;
    }
    if (const Cut tagged = cut_last(text, ":"); tagged.found && !contains(tagged.after, '/')) {
        require_valid_tag(tagged.after);
        selector.tag = tagged.after;
        text = tagged.before;
    }
    if (text.empty()) {
        throw Error(ErrorKind::BadInput, "'oci:' needs a directory", "write oci:DIR[:TAG]");
    }
    return {.place = InLayout{working_directory / text}, .selector = std::move(selector)};
}

}  // namespace

std::string to_string(const Place& place) {
    return std::visit(Overloaded{[](const InRegistry& in) { return in.name.str(); },
                                 [](const InStore& in) { return "local:" + in.name.familiar(); },
                                 [](const InLayout& in) { return "oci:" + in.directory.string(); }},
                      place);
}

Location Location::parse(std::string_view text, const std::filesystem::path& working_directory) {
    if (text.starts_with("docker-archive:") || text.starts_with("docker-daemon:")) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("'{}:' is not supported yet", cut(text, ":").before),
                    "go through a registry, or an OCI layout (oci:DIR)");
    }
    if (consume_prefix(text, "oci:")) {
        return parse_layout(text, working_directory);
    }
    const bool local = consume_prefix(text, "local:");
    const auto [name, selector] = Reference::parse(text);
    return {.place = local ? Place(InStore{name}) : Place(InRegistry{name}), .selector = selector};
}

}  // namespace graft
