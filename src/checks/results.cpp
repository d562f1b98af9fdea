#include "checks/results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

using Strings = std::vector<std::string>;

constexpr int kResultFormat = 1;
/// It sorts after every other key, so a reader can stop there.
constexpr const char* kWholeSuite = "whole_suite";
constexpr const char* kUnchosenReason = "it was not selected";

double to_milliseconds(double seconds) {
    return std::round(seconds * 1000) / 1000;
}

CheckStatus status_in(const Json& json) {
    const auto name = json.at("status").get<std::string>();
    const auto* found = std::ranges::find(kStatusNames, name);
    if (found == kStatusNames.end()) {
        throw Error(ErrorKind::BadInput, fmt::format("'{}' is not a status", name));
    }
    return static_cast<CheckStatus>(found - kStatusNames.begin());
}

template <typename Item>
Json count_statuses(const std::vector<Item>& items) {
    Json counts;
    for (std::size_t i = 0; i < kStatusNames.size(); ++i) {
        counts[std::string(kStatusNames.at(i))] =
            std::ranges::count(items, static_cast<CheckStatus>(i), &Item::status);
    }
    return counts;
}

Json encode(const std::vector<TestCase>& tests) {
    Json json = {{"counts", count_statuses(tests)}, {"cases", Json::array()}};
    for (const TestCase& test : tests) {
        if (test.status != CheckStatus::Passed && test.status != CheckStatus::Skipped) {
            json["cases"].push_back({{"classname", test.group},
                                     {"name", test.name},
                                     {"status", to_string(test.status)},
                                     {"message", test.message}});
        }
    }
    return json;
}

Json encode(const CheckResult& check) {
    Json json = {{"name", check.name},
                 {"cell", check.cell},
                 {"fields", check.fields},
                 {"status", to_string(check.status)},
                 {"reason", check.reason},
                 {"gate", check.gate},
                 {"architecture", check.architecture},
                 {"needed_on", check.needed_on},
                 {"exit_code", nullable(check.exit_code)},
                 {"seconds", to_milliseconds(check.seconds)},
                 {"timings", Json::object()},
                 {"log", check.log},
                 {"kept", check.kept},
                 {"metrics", check.metrics},
                 {"known_bad", check.known_bad},
                 {"passing_again", check.passing_again},
                 {"fingerprint", check.fingerprint}};
    for (const auto& [phase, seconds] : check.timings) {
        json["timings"][phase] = to_milliseconds(seconds);
    }
    if (!check.tests.empty()) {
        json["tests"] = encode(check.tests);
        json["tests"]["have_properties"] = check.has_test_properties;
    }
    if (!check.gpu_name.empty()) {
        json["gpu_name"] = check.gpu_name;
    }
    if (!check.smoke_report.empty()) {
        json["smoke"] = parse_json(check.smoke_report);
    }
    set_if_given(json, "definition", check.definition);
    return json;
}

void write_whole_suite(const std::vector<CheckResult>& checks, Json& json) {
    Json& cells = json[kWholeSuite];
    for (const CheckResult& check : checks) {
        cells.push_back({{"name", check.name},
                         {"cell", check.cell},
                         {"fields", check.fields},
                         {"gate", check.gate},
                         {"needed_on", check.needed_on}});
    }
    json["suite_digest"] = Digest::of(compact_json(cells)).str();
}

void read_whole_suite(const Json& json, Results& results) {
    if (!json.contains(kWholeSuite)) {
        results.unread_suite = optional_member<std::string>(json, "suite_digest");
        return;
    }
    std::set<std::string> chosen;
    for (const CheckResult& check : results.checks) {
        chosen.insert(check.label());
    }
    for (Json cell : json.at(kWholeSuite)) {
        cell.update({{"status", to_string(CheckStatus::Skipped)}, {"reason", kUnchosenReason}});
        if (auto check = cell.get<CheckResult>(); !chosen.contains(check.label())) {
            results.checks.push_back(std::move(check));
        }
    }
}

Host decode_host(const Json& json) {
    const Json& machine = member(json, "host");
    Host host{.name = optional_member<std::string>(machine, "name"),
              .kernel = optional_member<std::string>(machine, "kernel"),
              .cpus = optional_member<std::size_t>(machine, "cpus")};
    for (const Json& gpu : member(json, "gpus")) {
        host.gpus.push_back({.architecture = optional_member<std::string>(gpu, "architecture"),
                             .name = optional_member<std::string>(gpu, "name")});
    }
    return host;
}

}  // namespace

CheckResult CheckResult::of(const Check& check, CheckStatus status, std::string reason) {
    return {.name = check.name,
            .cell = check.cell,
            .fields = check.fields,
            .status = status,
            .reason = std::move(reason),
            .gate = check.gate};
}

CheckResult CheckResult::unchosen(const Check& check) {
    return of(check, CheckStatus::Skipped, kUnchosenReason);
}

bool CheckResult::is_unchosen() const {
    return status == CheckStatus::Skipped && reason == kUnchosenReason;
}

Results Results::about(std::string image_name, const Image& image) {
    return {.image_name = std::move(image_name),
            .digest = image.digest(),
            .record = BuildRecord::find_in(image.config),
            .started = now()};
}

Results Results::load(const fs::path& file) {
    return decode_json(read_briefly(file), file.native(), ErrorKind::BadInput,
                       [&](const Json& json) { return parse(json, file); });
}

std::string Results::read_briefly(const fs::path& file) {
    constexpr std::size_t kFirstRead = 16 * kKiB;
    constexpr std::size_t kLongestStart = 64 * kMiB;
    const std::string marker = fmt::format(",\n  \"{}\": [\n", kWholeSuite);
    if (fs::is_regular_file(file)) {
        const InputFile input(file);
        for (std::size_t size = kFirstRead; size < std::min(2 * input.size(), kLongestStart);
             size *= 2) {
            const std::string start = input.read_at(0, size);
            if (const Cut parts = cut(start, marker); parts.found && start.starts_with('{')) {
                return fmt::format("{}}}", parts.before);
            }
        }
    }
    return read_text_file(file);
}

Results Results::parse(const Json& json, const fs::path& file) {
    if (member(json, "format") != kResultFormat || !json.contains("checks")) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("{} is not a result of format {}", file.native(), kResultFormat),
                    "name the result.json of 'graft publish' or 'graft check'");
    }
    return in_context(file.native(), [&] {
        const auto image = json.at("image").get<std::string>();
        const Cut parts = cut_last(image, "@");
        Results results{
            .image_name = std::string(parts.before),
            .digest = Digest::parse(parts.after),
            .digest_unverified = member(json, "digest_source") == "caller",
            .container = optional_member<ContainerSettings>(json, "container"),
            .record = BuildRecord::read_from(json),
            .host = decode_host(json),
            .started = parse_rfc3339(optional_member<std::string>(json, "started")).value_or(0),
            .seconds = optional_member<double>(json, "seconds"),
            .checks = json.at("checks").get<std::vector<CheckResult>>(),
            .standing = optional_member<std::vector<CheckResult>>(json, "standing"),
            .unproven = optional_member<Strings>(json, "unproven"),
            .file = file};
        if (json.value("digest", results.digest.str()) != results.digest.str()) {
            throw Error(ErrorKind::BadInput, "its 'image' and its 'digest' name different digests");
        }
        read_whole_suite(json, results);
        return results;
    });
}

std::vector<Check> Results::definitions() const {
    std::vector<Check> cells;
    for (const CheckResult& check : checks) {
        if (check.definition) {
            cells.push_back(*check.definition);
        }
    }
    return cells;
}

bool Results::lists_suite_apart() const {
    constexpr std::ptrdiff_t kMostUnchosen = 50;
    return std::ranges::count_if(checks, &CheckResult::is_unchosen) > kMostUnchosen;
}

std::vector<CheckResult> Results::blockers() const {
    std::vector<CheckResult> blockers;
    std::ranges::copy_if(checks, std::back_inserter(blockers), [](const CheckResult& check) {
        return check.gate && is_failure(check.status);
    });
    return blockers;
}

void from_json(const Json& json, CheckResult& check) {
    check = {.name = json.at("name").get<std::string>(),
             .cell = optional_member<std::string>(json, "cell"),
             .fields = optional_member<CellFields>(json, "fields"),
             .status = status_in(json),
             .reason = optional_member<std::string>(json, "reason"),
             .gate = json.value("gate", true),
             .architecture = optional_member<std::string>(json, "architecture"),
             .gpu_name = optional_member<std::string>(json, "gpu_name"),
             .needed_on = json.value("needed_on", CheckResult().needed_on),
             .exit_code = member_if_given<int>(json, "exit_code"),
             .seconds = optional_member<double>(json, "seconds"),
             .log = optional_member<std::string>(json, "log"),
             .has_test_properties = optional_member<bool>(member(json, "tests"), "have_properties"),
             .known_bad = optional_member<std::vector<KnownBad>>(json, "known_bad"),
             .passing_again = optional_member<Strings>(json, "passing_again"),
             .definition = member_if_given<Check>(json, "definition"),
             .fingerprint = optional_member<std::string>(json, "fingerprint")};
    for (const Json& metric : member(json, "metrics")) {
        check.metrics.push_back({.name = metric.at("name").get<std::string>(),
                                 .value = member_if_given<double>(metric, "value"),
                                 .scale = metric.get<MetricScale>()});
    }
    for (const Json& test : member(member(json, "tests"), "cases")) {
        check.tests.push_back({.group = test.at("classname").get<std::string>(),
                               .name = test.at("name").get<std::string>(),
                               .status = status_in(test),
                               .message = test.at("message").get<std::string>()});
    }
}

void to_json(Json& json, const MetricValue& metric) {
    json = metric.scale;
    json.update({{"name", metric.name}, {"value", nullable(metric.value)}});
}

void to_json(Json& json, const Results& results) {
    const Host& host = results.host;
    json = {{"format", kResultFormat},
            {"image", results.image()},
            {"digest", results.digest.str()},
            {"digest_source", results.digest_unverified ? "caller" : "graft"},
            {"passed", results.passed()},
            {"unproven", results.unproven},
            {"counts", count_statuses(results.checks)},
            {"started", to_rfc3339(results.started)},
            {"seconds", to_milliseconds(results.seconds)},
            {"host", {{"name", host.name}, {"kernel", host.kernel}, {"cpus", host.cpus}}},
            {"gpus", Json::array()},
            {"container", results.container},
            {"checks", Json::array()}};
    for (const auto& [architecture, name] : host.gpus) {
        json["gpus"].push_back({{"architecture", architecture}, {"name", name}});
    }
    const bool is_apart = results.lists_suite_apart();
    for (const CheckResult& check : results.checks) {
        if (!is_apart || !check.is_unchosen()) {
            json["checks"].push_back(encode(check));
        }
    }
    if (is_apart) {
        write_whole_suite(results.checks, json);
    }
    for (const CheckResult& check : results.standing) {
        json["standing"].push_back(encode(check));
    }
    if (results.record) {
        results.record->write_to(json);
    }
}

}  // namespace graft
