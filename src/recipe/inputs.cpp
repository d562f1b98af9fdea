#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "recipe/host_paths.hpp"
#include "recipe/keys/keys.hpp"
#include "recipe/sections.hpp"
#include "support/http/url.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::string checked_url(const std::string& text) {
    return Url::parse(text).str();
}

/// Names of repositories and workflows become parts of a URL's path.
bool is_plain_name(std::string_view text) {
    return is_word(text, "-_.") && text != "." && text != "..";
}

std::string checked_repo(const Value& value, const std::string& repo) {
    if (const Cut parts = cut(repo, "/");
        !is_plain_name(parts.before) || !is_plain_name(parts.after)) {
        throw value.error("'{}' is not a GitHub repository", repo).with_hint("write OWNER/NAME");
    }
    return repo;
}

std::string checked_workflow(const Value& value, std::string_view name) {
    consume_prefix(name, ".github/workflows/");
    if (!is_plain_name(name)) {
        throw value.error("'{}' is not a workflow", name)
            .with_hint("name its file, as in trunk.yml");
    }
    const bool complete = name.ends_with(".yml") || name.ends_with(".yaml") || parse_unsigned(name);
    return std::string(name).append(complete ? "" : ".yml");
}

Input::Request parse_git_input(const Value& /*value*/, const Fields& fields) {
    return GitInput{.url = git_source(fields.require("url")),
                    .ref = fields["ref"].text_or(fields["branch"].text_or("HEAD")),
                    .branch = fields["branch"].text()};
}

Input::Request parse_url(const Value& value, const Fields& fields) {
    UrlInput input{.url = (value.is_map() ? fields.require("url") : value).parsed(checked_url)};
    if (const std::string sha256 = to_lower(fields["sha256"].text()); !sha256.empty()) {
        input.digest = fields["sha256"].blamed([&] {
            return Digest::parse(sha256.starts_with("sha256:") ? sha256 : "sha256:" + sha256);
        });
    }
    return input;
}

/// ATOM's families of tags, or else the floating tag followed by a date.
std::string usual_dated_tags(std::string_view floating) {
    const std::string date = "[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]";
    if (floating == "latest") {
        return fmt::format("nightly_{}[0-9][0-9][0-9][0-9]", date);
    }
    if (consume_suffix(floating, "-latest")) {
        return fmt::format("{}-v*-nightly_{}", floating, date);
    }
    return fmt::format("{}[_-]{}*", floating, date);
}

Input::Request parse_image(const Value& value, const Fields& fields) {
    const Value name = value.is_map() ? fields.require("name") : value;
    const Location location =
        name.parsed([](const std::string& text) { return Location::parse(text); });
    if (is_docker_place(location.place) || std::holds_alternative<InLayout>(location.place)) {
        throw name.error("an 'image' input must be in a registry or in the store")
            .with_hint("give this name to 'base' directly");
    }
    return ImageInput{
        .name = location,
        .dated = fields["dated"].text_or(usual_dated_tags(location.selector.tag_or_latest()))};
}

/// `revision` has the branch and the commit.
GitHubRunInput parse_workflow_run(const Fields& fields, const Fields& revision) {
    return {.repo = checked_repo(fields["repo"], fields.require("repo").text()),
            .workflow = checked_workflow(fields["workflow"], fields.require("workflow").text()),
            .artifact = fields.require("artifact").nonempty_text(),
            .branch = revision["branch"].text_or("main"),
            .commit = revision["commit"].text(),
            .event = fields["event"].text(),
            .run_must_pass = fields["require"].choice({"artifact", "run"}) == 1};
}

Input::Request parse_github_run(const Value& /*value*/, const Fields& fields) {
    return parse_workflow_run(fields, fields);
}

std::string python_tag(const std::string& python) {
    return is_digit(python.front()) ? "cp" + replace_all(python, ".", "") : python;
}

Input::Request parse_wheel_manifest(const Value& /*value*/, const Fields& fields) {
    WheelManifestInput input{.url = fields.require("url").parsed(checked_url),
                             .python = python_tag(fields.require("python").nonempty_text()),
                             .branch = fields["branch"].text_or("main"),
                             .commit = fields["commit"].text()};
    if (const auto fallback = fields.find("fallback")) {
        input.fallback = parse_workflow_run(keys::kFallback.read(*fallback), fields);
    }
    return input;
}

Input::Request parse_pytorch_ci(const Value& /*value*/, const Fields& fields) {
    const std::string commit = fields["commit"].text();
    const Value require = fields["require"];
    PytorchCiInput input{
        .repo = checked_repo(fields["repo"], fields["repo"].text_or("pytorch/pytorch")),
        .workflow = checked_workflow(fields["workflow"], fields["workflow"].text_or("trunk.yml")),
        .branch = fields["branch"].text_or("main"),
        .commit = commit,
        .run = fields["run"].text(),
        .job = fields["job"].text(),
        .run_must_pass =
            require.text().empty() ? commit.empty() : require.choice({"run", "build"}) == 0};
    if (commit.empty() && !input.run.empty()) {
        throw fields["run"]
            .error("'run' picks one of a commit's runs")
            .with_hint("give 'commit' too");
    }
    const std::string images = fields["images"].text_or("ghcr.io/pytorch/ci-image");
    input.images = fields["images"].blamed([&] { return RepositoryName::parse(images); });
    const std::string artifacts =
        fields["artifacts"].text_or("https://gha-artifacts.s3.amazonaws.com");
    input.artifacts = fields["artifacts"].blamed([&] { return checked_url(artifacts); });
    return input;
}

struct InputSyntax {
    std::string_view kind;
    /// The fields that a recipe can look up, separated by spaces.
    std::string_view gives;
    Input::Request (*parse)(const Value&, const Fields&) = nullptr;
};

constexpr std::array<InputSyntax, 6> kInputs{{
    {.kind = GitInput::kKey,
     .gives = "url commit short committed tree on_default_branch branch_suffix",
     .parse = parse_git_input},
    {.kind = UrlInput::kKey, .gives = "url file size etag sha256", .parse = parse_url},
    {.kind = ImageInput::kKey, .gives = "image name tag digest short", .parse = parse_image},
    {.kind = GitHubRunInput::kKey,
     .gives = "commit short committed run artifact artifact_name",
     .parse = parse_github_run},
    {.kind = WheelManifestInput::kKey,
     .gives = "commit short committed artifact source",
     .parse = parse_wheel_manifest},
    {.kind = PytorchCiInput::kKey,
     .gives = "commit short committed run build_environment image artifact",
     .parse = parse_pytorch_ci},
}};

const InputSyntax& input_syntax_of(std::string_view kind) {
    return *std::ranges::find(kInputs, kind, &InputSyntax::kind);
}

std::string settings_as_text(const Value& value) {
    if (!value.is_map()) {
        return without_secrets(value.text());
    }
    Strings settings = transformed(value.entries(), [](const Value& entry) {
        return fmt::format("{}: {}", entry.key(), settings_as_text(entry));
    });
    std::ranges::sort(settings);
    return fmt::format("{{{}}}", join(settings, ", "));
}

}  // namespace

Input parse_input(const Value& entry) {
    if (!is_word(entry.key(), "_-")) {
        throw entry.error("'{}' is not an input's name", entry.key())
            .with_hint("use letters, digits, '_' and '-'");
    }
    const auto kinds = keys::kInput.names();
    const std::vector<Value> chosen = keys::kInput.read(entry).all();
    if (chosen.size() != 1) {
        throw entry.error("the input '{}' must be of exactly one kind", entry.key())
            .with_hint("the kinds are " + join(kinds, ", "));
    }
    const Value& value = chosen.front();
    const InputSyntax& syntax = input_syntax_of(value.key());
    const Fields fields = keys::kInput.read_inner(value);
    return {.name = entry.key(),
            .where = entry.where(),
            .request = syntax.parse(value, fields),
            .settings = settings_as_text(value)};
}

InputFields placeholder_fields(const Input& input) {
    InputFields fields;
    for (const std::string_view field : split(input_syntax_of(input.key()).gives, ' ')) {
        const Digest unique = Digest::of(fmt::format("{}.{}", input.name, field));
        std::string& value = fields[std::string(field)] = unique.brief();
        if (field == "url" || field == "artifact") {
            value.insert(0, "https://input.invalid/");
        } else if (field == "digest" || field == "sha256") {
            value = field == "digest" ? unique.str() : unique.hex();
        }
    }
    return fields;
}

}  // namespace graft
