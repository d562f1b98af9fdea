#include "registry/location.hpp"

#include "support/error.hpp"
#include "support/overloaded.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

Location parse_layout(std::string_view text, const fs::path& working_directory) {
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
        throw Error::bad_input("'oci:' needs a directory").with_hint("write oci:DIR[:TAG]");
    }
    return {.place = InLayout{working_directory / text}, .selector = std::move(selector)};
}

Location parse_archive(std::string_view text, const fs::path& working_directory) {
    const Cut parts = cut(text, ":");
    if (parts.before.empty()) {
        throw Error::bad_input("'docker-archive:' needs a file")
            .with_hint("write docker-archive:FILE[:NAME[:TAG]]");
    }
    const fs::path file = working_directory / parts.before;
    if (!parts.found) {
        return {.place = InArchive{.file = file}};
    }
    const auto [name, selector] = Reference::parse(parts.after);
    return {.place = InArchive{.file = file, .name = name}, .selector = selector};
}

}  // namespace

bool is_docker_place(const Place& place) {
    return std::holds_alternative<InArchive>(place) || std::holds_alternative<InDaemon>(place);
}

RepositoryName name_in(const Place& place) {
    const RepositoryName fallback = RepositoryName::parse("image");
    return std::visit(Overloaded{[&](const InLayout& /*in*/) { return RepositoryName(fallback); },
                                 [&](const InArchive& in) { return in.name.value_or(fallback); },
                                 [](const auto& in) { return in.name; }},
                      place);
}

std::string to_string(const Place& place) {
    return std::visit(
        Overloaded{[](const InRegistry& in) { return in.name.str(); },
                   [](const InStore& in) { return "local:" + in.name.familiar(); },
                   [](const InLayout& in) { return "oci:" + in.directory.string(); },
                   [](const InArchive& in) {
                       return "docker-archive:" + in.file.string() +
                              (in.name ? ":" + in.name->familiar() : "");
                   },
                   [](const InDaemon& in) { return "docker-daemon:" + in.name.familiar(); }},
        place);
}

Location Location::parse(std::string_view text, const fs::path& working_directory) {
    if (consume_prefix(text, "docker-archive:")) {
        return parse_archive(text, working_directory);
    }
    if (consume_prefix(text, "docker-daemon:")) {
        const auto [name, selector] = Reference::parse(text);
        return {.place = InDaemon{name}, .selector = selector};
    }
    if (consume_prefix(text, "oci:")) {
        return parse_layout(text, working_directory);
    }
    const bool local = consume_prefix(text, "local:");
    const auto [name, selector] = Reference::parse(text);
    return {.place = local ? Place(InStore{name}) : Place(InRegistry{name}), .selector = selector};
}

}  // namespace graft
