#include "checks/results.hpp"

#include <fmt/core.h>

#include <cmath>

#include <array>
#include "support/atomic_file.hpp"
#include "support/encoding.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

constexpr int kResultFormat = 1;
constexpr const char* kResultFile = "result.json";

}  // namespace

std::string_view to_string(CheckStatus status) {
    constexpr std::array kNames{"passed", "failed", "error", "skipped"};
    return kNames.at(static_cast<std::size_t>(status));
}

Results Results::about(std::string image_name, const Image& image, ContainerSettings container) {
    Results results{.image_name = std::move(image_name),
                    .digest = image.digest(),
                    .container = std::move(container)};
    best_effort([&] { results.record = BuildRecord::carried_by(image.config); },
                [](const Error& /*another tool built it*/) {});
    return results;
}

Results Results::load(const fs::path& file) {
    return decode_json(
        read_text_file(file), file.native(), ErrorKind::BadInput, [&](const Json& json) {
            if (member(json, "format") != kResultFormat || !json.contains("checks")) {
                throw Error(
                    ErrorKind::BadInput,
                    fmt::format("{} is not a result of format {}", file.native(), kResultFormat),
                    "name the result.json of 'graft publish' or 'graft check'");
            }
            const auto image = json.at("image").get<std::string>();
            const Cut parts = cut_last(image, "@");
            Results results{.image_name = std::string(parts.before),
                            .digest = Digest::parse(parts.after),
                            .container = optional_member<ContainerSettings>(json, "container")};
            if (json.contains("recipe")) {
                const Json& epoch = member(json, "source_date_epoch");
                results.record = {
                    .recipe = compact_json(json.at("recipe")),
                    .lock = Lock::parse(compact_json(json.at("lock")), file.native()),
                    .epoch = epoch.is_null() ? std::nullopt : std::optional(epoch.get<UnixTime>())};
            }
            return results;
        });
}

std::vector<CheckResult> Results::blockers() const {
    std::vector<CheckResult> blockers = checks;
    std::erase_if(blockers, [](const CheckResult& check) {
        return !check.gate || check.status == CheckStatus::Passed ||
               check.status == CheckStatus::Skipped;
    });
    return blockers;
}

void to_json(Json& json, const Results& results) {
    Json checks = Json::array();
    for (const CheckResult& check : results.checks) {
        checks.push_back({{"name", check.name},
                          {"cell", ""},
                          {"status", to_string(check.status)},
                          {"reason", check.reason},
                          {"metrics", Json::array()},
                          {"gate", check.gate},
                          {"exit_code", check.exit_code ? Json(*check.exit_code) : Json()},
                          {"seconds", std::round(check.seconds * 1000) / 1000},
                          {"log", check.log}});
        for (const auto& [name, value, unit] : check.metrics) {
            checks.back()["metrics"].push_back({{"name", name}, {"value", value}, {"unit", unit}});
        }
        if (!check.smoke_report.empty()) {
            checks.back()["smoke"] = parse_json(check.smoke_report);
        }
    }
    json = {{"format", kResultFormat},
            {"image", fmt::format("{}@{}", results.image_name, results.digest.str())},
            {"digest", results.digest.str()},
            {"passed", results.passed()},
            {"container", results.container},
            {"checks", checks}};
    if (const auto& record = results.record) {
        json["recipe"] = parse_json(record->recipe);
        json["lock"] = parse_json(record->lock.compact());
        set_if_given(json, "source_date_epoch", record->epoch);
    }
}

void ResultsDirectory::discard_verdict(const fs::path& path) {
    if (path.empty() || (path_exists(path) && !fs::is_directory(path))) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("--results: '{}' is not a directory", path.native()));
    }
    remove_tree(path / kResultFile);
}

ResultsDirectory::ResultsDirectory(fs::path path) : path_(std::move(path)) {
    in_context("--results", [&] { make_directories(path_); });
}

std::string ResultsDirectory::log_for(const std::string& check) const {
    make_directories(path_ / "logs");
    return fmt::format("logs/{}.log", percent_encode(check));
}

void ResultsDirectory::write(const Results& results) const {
    replace_file(path_ / kResultFile, pretty_json(results), Durability::Synced);
}

}  // namespace graft
