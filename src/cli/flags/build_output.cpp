#include "cli/flags/build_output.hpp"

#include "cli/flags/values.hpp"
#include "support/overloaded.hpp"
#include "support/text/option_list.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// "-o out" and "-o team/app" are directories, as in Docker, and must not become pushes to its Hub.
bool names_a_place(std::string_view text) {
    const Cut host = cut(text, "/");
    return is_one_of(cut(text, ":").before, {"oci", "docker-archive", "docker-daemon", "local"})
               ? contains(text, ':')
               : host.found && !text.starts_with('.') &&
                     (host.before.find_first_of(".:") != std::string_view::npos ||
                      host.before == "localhost");
}

BuildOutput parse_typed_output(OptionList options) {
    const std::string type = options.take({"type"}).value_or("");
    const auto destination = [&](bool is_needed) {
        std::string path = options.take({"dest"}).value_or("");
        if (path == "-" || (path.empty() && is_needed)) {
            throw Error::bad_input("type={} needs dest=PATH", type);
        }
        return path;
    };
    BuildOutput output{.is_image = !is_one_of(type, {"local", "cacheonly"})};
    if (type == "local") {
        output.directory = destination(true);
    } else if (type == "docker" || type == "oci") {  // graft's archives are both
        if (const std::string path = destination(type == "oci"); !path.empty()) {
            const bool is_tar = options.take_switch({"tar"}).value_or(true);
            output.location = {.place = is_tar ? Place(InArchive{.file = path}) : InLayout{path}};
        }
    } else if (type == "image" || type == "registry") {
        output.pushes = options.take_switch({"push"}).value_or(type == "registry");
    } else if (type != "cacheonly") {
        throw Error::bad_input("graft cannot honour type={}", type)
            .with_hint("use local, docker, oci, image, registry or cacheonly");
    }
    if (output.is_image) {
        output.names = split_fields(replace_all(options.take({"name"}).value_or(""), ",", " "));
    }
    options.require_all_taken();
    return output;
}

}  // namespace

BuildOutput BuildOutput::parse(const std::string& text, bool takes_places) {
    if (text.starts_with("type=") || contains(text, ",type=")) {
        return parse_typed_output(OptionList(text));
    }
    if (text == "-") {
        throw Error::bad_input("graft writes no tar of the files").with_hint("name a directory");
    }
    if (!takes_places || !names_a_place(text)) {
        if (contains(text, ':')) {
            throw Error::bad_input("'{}' could be an image or a directory", text)
                .with_hint("write -t {0} for an image, or type=local,dest={0}", text);
        }
        return {.directory = text, .is_image = false};
    }
    const Location location = Location::parse(text);
    require_no_digest(location.selector, text);
    return {.location = location};
}

fs::path BuildOutput::path() const {
    if (!location) {
        return {};
    }
    return std::visit(Overloaded{[](const InLayout& in) { return in.directory; },
                                 [](const InArchive& in) { return in.file; },
                                 [](const auto& /*elsewhere*/) { return fs::path(); }},
                      location->place);
}

}  // namespace graft
