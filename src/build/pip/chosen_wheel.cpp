#include "build/pip/chosen_wheel.hpp"

#include "layers/python/requirement.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// pip before 23.1 reports a single hash, as "NAME=VALUE".
std::optional<Digest> stated_digest(const Json& archive) {
    const auto listed = optional_member<std::string>(member(archive, "hashes"), "sha256");
    return Digest::try_parse(to_lower(
        listed.empty() ? replace_all(optional_member<std::string>(archive, "hash"), "=", ":")
                       : "sha256:" + listed));
}

WheelOrigin origin_of(const Json& item) {
    if (optional_member<bool>(item, "is_direct")) {
        return WheelOrigin::Direct;
    }
    return optional_member<bool>(item, "requested") ? WheelOrigin::Named : WheelOrigin::Needed;
}

ChosenWheel parse_report_item(const Json& item) {
    const Json& metadata = item.at("metadata");
    const auto name = metadata.at("name").get<std::string>();
    const auto url = item.at("download_info").at("url").get<std::string>();
    if (!Url::is_http(url) || !Url::parse(url).file_name().ends_with(".whl")) {
        throw Error::bad_input("{} would come from {}, which is no wheel at an http URL", name,
                               without_secrets(url))
            .with_hint("install it in a 'run' step, with 'pip install'");
    }
    return {.project = normalize_project_name(name),
            .version = metadata.at("version").get<std::string>(),
            .url = Url::parse(url),
            .digest = stated_digest(member(item.at("download_info"), "archive_info")),
            .origin = origin_of(item),
            .needs = optional_member<Strings>(metadata, "requires_dist")};
}

}  // namespace

std::vector<ChosenWheel> parse_pip_report(std::string_view text) {
    auto chosen = decode_json(text, "pip's report", ErrorKind::Failed, [](const Json& report) {
        return transformed(report.at("install"), parse_report_item);
    });
    std::ranges::sort(chosen, {}, &ChosenWheel::project);
    return chosen;
}

}  // namespace graft
