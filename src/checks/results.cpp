#include "checks/results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "support/json_fields.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {

void for_each_field(Is<TestCase> auto& test, const auto& visit) {
    visit("classname", test.group);
    visit("name", test.name);
    visit("status", test.status);
    visit("message", test.message);
}

void for_each_field(Is<RerunRecord> auto& rerun, const auto& visit) {
    visit("cell", rerun.cell);
    visit("verdict", Named(rerun.finding, kFindingNames));
    visit("reason", rerun.reason);
    visit("measurements", rerun.measurements);
}

void for_each_field(Is<HostGpu> auto& gpu, const auto& visit) {
    visit("architecture", gpu.architecture);
    visit("name", gpu.name);
}

void for_each_field(Is<Host> auto& host, const auto& visit) {
    visit("name", host.name);
    visit("kernel", host.kernel);
    visit("cpus", host.cpus);
}

namespace {

constexpr int kResultFormat = 1;
/// This key sorts after every other, so a reader can stop there.
constexpr const char* kWholeSuite = "whole_suite";
constexpr const char* kUnchosenReason = "it was not selected";

void whole_suite_row_fields(Is<CheckResult> auto& check, const auto& visit) {
    visit("name", check.name);
    visit("cell", check.cell);
    visit("fields", check.fields);
    visit("gate", check.gate);
    visit.added("needed_on", check.needed_on);
}

void outcome_fields(Is<CheckResult> auto& check, const auto& visit) {
    visit("status", check.status);
    visit("architecture", check.architecture);
    visit("metrics", check.metrics);
    visit("known_bad", check.known_bad);
}

void verdict_row_fields(Is<CheckResult> auto& check, const auto& visit) {
    visit("name", check.name);
    visit("cell", check.cell);
    visit.added("gpu_name", check.gpu_name);
    visit.if_set("lazy", check.is_lazy);
    outcome_fields(check, visit);
}

void result_row_fields(Is<CheckResult> auto& check, const auto& visit) {
    whole_suite_row_fields(check, visit);
    outcome_fields(check, visit);
    visit("reason", check.reason);
    visit("exit_code", check.exit_code);
    visit("seconds", check.seconds);
    visit("timings", check.timings);
    visit.added("lazy", check.is_lazy);
    visit.added("trusted_indexes", check.trusted_indexes);
    visit.added("fetched_bytes", check.fetched_bytes);
    visit.added("waited_seconds", check.waited_seconds);
    visit.added("runs", check.runs);
    visit("log", check.log);
    visit("kept", check.kept);
    visit("passing_again", check.passing_again);
    visit.if_set("gpu_name", check.gpu_name);
    visit.if_set("gpus", check.gpus);
    visit.if_set("definition", check.definition);
}

void results_fields(Is<Results> auto& results, const auto& visit) {
    visit("digest", results.digest);
    visit("container", results.container);
    visit("host", results.host);
    visit("gpus", results.host.gpus);
    visit("seconds", results.seconds);
    visit("unproven", results.unproven);
    visit.if_set("standing", results.standing);
    visit.if_set("reruns", results.reruns);
    visit.if_set("tags", results.tags);
}

void round_to_milliseconds(Json& seconds) {
    seconds = std::round(seconds.get<double>() * 1000) / 1000;
}

void read_whole_suite(const Json& json, Results& results) {
    if (!json.contains(kWholeSuite)) {
        results.unread_suite = optional_member<std::string>(json, "suite_digest");
        return;
    }
    const auto chosen = set_of(results.checks, &CheckResult::label);
    for (const Json& row : json.at(kWholeSuite)) {
        CheckResult check = CheckResult::unchosen({});
        whole_suite_row_fields(check, FieldReader(row));
        if (!chosen.contains(check.label())) {
            results.checks.push_back(std::move(check));
        }
    }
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
        throw Error::bad_input("{} is not a result of format {}", file.native(), kResultFormat)
            .with_hint("name the result.json of 'graft publish' or 'graft check'");
    }
    return in_context(file.native(), [&] {
        const auto image = json.at("image").get<std::string>();
        const Cut parts = cut_last(image, "@");
        Results results{.image_name = std::string(parts.before),
                        .digest_unverified = json.at("digest_source") == "caller",
                        .record = BuildRecord::read_from(json),
                        .started = parse_rfc3339(json.at("started").get<std::string>()).value_or(0),
                        .checks = json.at("checks").get<std::vector<CheckResult>>(),
                        .file = file};
        results_fields(results, FieldReader(json));
        if (results.digest != Digest::parse(parts.after)) {
            throw Error::bad_input("its 'image' and its 'digest' name different digests");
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

fs::path Results::log_of(const CheckResult& row) const {
    const fs::path logs = file.parent_path() / "logs";
    const fs::path log = logs / fs::path(row.log).filename();
    std::error_code absent;
    return !file.empty() && !fs::is_symlink(logs, absent) &&
                   fs::is_regular_file(fs::symlink_status(log, absent))
               ? log
               : fs::path();
}

bool Results::lists_suite_apart() const {
    constexpr std::ptrdiff_t kMostUnchosen = 50;
    return std::ranges::count_if(checks, &CheckResult::is_unchosen) > kMostUnchosen;
}

std::vector<CheckResult> Results::blockers() const {
    return filtered(checks,
                    [](const CheckResult& row) { return row.gate && is_failure(row.status); });
}

void from_json(const Json& json, CheckStatus& status) {
    const auto name = json.get<std::string>();
    const auto* found = std::ranges::find(kStatusNames, name);
    if (found == kStatusNames.end()) {
        throw Error::bad_input("'{}' is not a status", name);
    }
    status = static_cast<CheckStatus>(found - kStatusNames.begin());
}

void to_json(Json& json, CheckStatus status) {
    json = to_string(status);
}

void from_json(const Json& json, MetricValue& metric) {
    metric = {.name = json.at("name"),
              .value = json.at("value").get<std::optional<double>>(),
              .scale = json.get<MetricScale>()};
}

void to_json(Json& json, const MetricValue& metric) {
    json = metric.scale;
    json.update({{"name", metric.name}, {"value", metric.value}});
}

void from_json(const Json& json, CheckResult& check) {
    result_row_fields(check, FieldReader(json));
    check.fingerprint = Digest::try_parse(optional_member<std::string>(json, "fingerprint"));
    check.tests = optional_member<std::vector<TestCase>>(member(json, "tests"), "cases");
    check.has_test_properties = optional_member<bool>(member(json, "tests"), "have_properties");
    check.smoke_report = json.contains("smoke") ? compact_json(json.at("smoke")) : "";
}

void to_json(Json& json, const CheckResult& check) {
    result_row_fields(check, FieldWriter(json));
    round_to_milliseconds(json["seconds"]);
    round_to_milliseconds(json["waited_seconds"]);
    std::ranges::for_each(json["timings"], round_to_milliseconds);
    json["fingerprint"] = check.fingerprint ? check.fingerprint->str() : "";
    if (!check.tests.empty()) {
        const Json cases =
            filtered(check.tests, [](const auto& test) { return is_problem(test.status); });
        json["tests"] = {{"counts", count_statuses(check.tests)},
                         {"cases", cases},
                         {"have_properties", check.has_test_properties}};
    }
    if (!check.smoke_report.empty()) {
        json["smoke"] = parse_json(check.smoke_report);
    }
}

void to_json(Json& json, const Results& results) {
    json = {{"format", kResultFormat},
            {"image", results.image()},
            {"digest_source", results.digest_unverified ? "caller" : "graft"},
            {"passed", results.passed()},
            {"counts", count_statuses(results.checks)},
            {"started", to_rfc3339(results.started)},
            {"checks", Json::array()}};
    results_fields(results, FieldWriter(json));
    round_to_milliseconds(json["seconds"]);
    const bool is_apart = results.lists_suite_apart();
    for (const CheckResult& check : results.checks) {
        if (!is_apart || !check.is_unchosen()) {
            json["checks"].push_back(check);
        }
        if (is_apart) {
            whole_suite_row_fields(check, FieldWriter(json[kWholeSuite].emplace_back()));
        }
    }
    if (is_apart) {
        json["suite_digest"] = Digest::of(compact_json(json.at(kWholeSuite)));
    }
    if (results.record) {
        results.record->write_to(json);
    }
}

std::vector<CheckResult> read_verdict_rows(const Json& rows) {
    std::vector<CheckResult> checks;
    for (const Json& row : rows.get_ref<const Json::array_t&>()) {
        verdict_row_fields(checks.emplace_back(), FieldReader(row));
    }
    return checks;
}

Json write_verdict_rows(const std::vector<CheckResult>& checks) {
    Json rows = Json::array();
    for (const CheckResult& check : checks) {
        verdict_row_fields(check, FieldWriter(rows.emplace_back()));
    }
    return rows;
}

}  // namespace graft
