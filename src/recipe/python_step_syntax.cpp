#include "recipe/host_paths.hpp"
#include "recipe/portable.hpp"
#include "recipe/sections.hpp"
#include "recipe/step_syntax.hpp"
#include "support/http/url.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

InstallSettings parse_install_settings(const Fields& fields) {
    return {.python = fields["python"].text(),
            .owner = fields["owner"].text(),
            .compile = fields.flag_or("compile", false)};
}

Json as_settings(const InstallSettings& install) {
    return {{"python", install.python}, {"owner", install.owner}, {"compile", install.compile}};
}

Strings project_names(const Value& value, Strings names) {
    for (const std::string& name : names) {
        if (!is_word(name, "-_.")) {
            throw value.error("'{}' is not a project's name", name)
                .with_hint("write several as a list, and without versions");
        }
    }
    return names;
}

/// An empty entry is left out, so that a parameter may be unset.
Strings parse_indexes(const Value& value) {
    Strings urls = filtered(value.words(), [](const std::string& url) { return !url.empty(); });
    for (const std::string& url : urls) {
        if ((!Url::is_http(url) && !url.starts_with("${")) || split_fields(url).size() != 1) {
            throw value.error("'{}' takes an http or https URL", value.key())
                .with_hint("for a directory of wheels, use a 'wheel' step");
        }
    }
    return urls;
}

/// The step's pins cover the rest, and the image depends only on the wheels that were chosen.
Json as_settings(const Requirements& wanted) {
    const auto carried = [](const Strings& files) { return files.empty() ? "" : kLocalSource; };
    return {{"packages", transformed(wanted.packages, without_secrets_in)},
            {"requirements", carried(wanted.files)},
            {"constraints", carried(wanted.constraints)},
            {"index", without_secrets(wanted.index)},
            {"extra-index", transformed(wanted.extra_indexes, without_secrets)},
            {"replace", wanted.replace}};
}

}  // namespace

Step::Action parse_wheel(const Value& value, const Fields& fields) {
    const Value sources = value.is_map() ? fields.require("from") : value;
    WheelStep step{.from = at_least_one(sources),
                   .match = fields["match"].text(),
                   .install = parse_install_settings(fields)};
    for (const std::string& from : step.from) {
        if (!Url::is_http(from) &&
            (from.ends_with(".txt") || (contains(from, "==") && !contains(from, '/')))) {
            throw value.error("'{}' is not a wheel's file", from)
                .with_hint(
                    "a 'pip' step takes requirements, as in 'pip: [einops]' or 'pip: {requirements: FILE}'");
        }
    }
    step.from = host_paths(sources);
    return step;
}

Requirements parse_requirements(const Fields& fields) {
    const Strings index = parse_indexes(fields["index"]);
    if (index.size() > 1) {
        throw fields["index"]
            .error("'index' takes one URL")
            .with_hint("put the others in 'extra-index'");
    }
    return {.files = host_paths(fields["requirements"]),
            .constraints = host_paths(fields["constraints"]),
            .index = join(index, ""),
            .extra_indexes = parse_indexes(fields["extra-index"]),
            .replace = project_names(fields["replace"], fields["replace"].texts()),
            .secrets = parse_secrets(fields["secrets"])};
}

Json settings_of(const WheelStep& step) {
    Json settings = as_settings(step.install);
    settings.update({{"from", transformed(step.from, portable_source)},
                     {"match", step.match},
                     {"deps", step.needs.has_value()}});
    settings.update(as_settings(step.needs.value_or(Requirements())));
    return without_defaults(settings);
}

Step::Action parse_pip(const Value& value, const Fields& fields) {
    PipStep step{.wanted = parse_requirements(fields), .install = parse_install_settings(fields)};
    step.wanted.packages = (value.is_map() ? fields["packages"] : value).texts();
    if (step.wanted.packages.empty() && step.wanted.files.empty()) {
        throw value.error("'pip' has nothing to install")
            .with_hint("give it 'packages' or 'requirements'");
    }
    for (const std::string& package : step.wanted.packages) {
        if (trim(package).starts_with('-') || trim(package).ends_with('\\') ||
            package.ends_with(".txt") || split_lines(trim(package)).size() != 1) {
            throw value.error("'{}' is not one requirement", without_secrets_in(package))
                .with_hint(
                    "write several as a list; a file goes in 'requirements', and an index in 'index'");
        }
    }
    return step;
}

Json settings_of(const PipStep& step) {
    Json settings = as_settings(step.install);
    settings.update(as_settings(step.wanted));
    return without_defaults(settings);
}

Step::Action parse_uninstall(const Value& value, const Fields& fields) {
    return UninstallStep{
        .projects =
            project_names(value, at_least_one(value.is_map() ? fields.require("projects") : value)),
        .python = fields["python"].text()};
}

Json settings_of(const UninstallStep& step) {
    return without_defaults({{"projects", step.projects}, {"python", step.python}});
}

}  // namespace graft
