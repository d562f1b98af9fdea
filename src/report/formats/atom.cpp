#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/formats/formats.hpp"
#include "support/json.hpp"
#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr Tolerance kThroughputTolerance{.share = 0.05, .is_inclusive = true};
constexpr Tolerance kLatencyTolerance{
    .better = Direction::Lower, .share = 0.10, .is_inclusive = true};

std::optional<double> number_in(const Json& json, const char* key) {
    const Json& value = member(json, key);
    return value.is_number() || value.is_string() ? parse_number(trim(value.get<CellField>().text))
                                                  : std::nullopt;
}

/// Reads a number from a name like PREFIX-ISL-OSL-CONC-RATIO. `position` counts from the end.
std::optional<double> number_in_name(const std::string& stem, std::size_t position) {
    const std::vector<std::string_view> parts = split(stem, '-');
    const bool has_form =
        parts.size() > 4 && std::all_of(parts.end() - 4, parts.end(), [](std::string_view part) {
            return parse_number(part).has_value();
        });
    return has_form ? parse_number(parts[parts.size() - position]) : std::nullopt;
}

/// Gives a result the fields that a cell of ATOM's catalogue has, and its backend.
CellFields configuration_of(const Json& json, const std::string& stem) {
    const auto count = [&](const char* key, std::size_t position) {
        constexpr double kLargest = 1e12;
        const double number =
            number_in(json, key).value_or(number_in_name(stem, position).value_or(-1));
        if (number < 0 || number > kLargest) {
            throw Error::bad_input("it has no {}", key);
        }
        return CellField{.text = std::to_string(static_cast<std::uint64_t>(number))};
    };
    const std::string backend =
        optional_member<std::optional<std::string>>(json, "benchmark_backend").value_or("ATOM");
    auto model = optional_member<std::string>(json, "benchmark_model_name");
    const auto model_id = optional_member<std::string>(json, "model_id");
    if (model.empty()) {
        model = std::string(split(model_id, '/').back()) +
                Pattern(R"((-mtp\d*)-)").last_match(stem).value_or("");
    }
    return {{"backend", {.text = backend == "OOT" ? "ATOM-vLLM" : backend}},
            {"display", {.text = model}},
            {"model_path", {.text = model_id}},
            {"isl", count("random_input_len", 4)},
            {"osl", count("random_output_len", 3)},
            {"conc", count("max_concurrency", 2)}};
}

UnixTime time_of(const std::string& date) {
    std::tm fields{};
    return strptime(date.c_str(), "%Y%m%d-%H%M%S", &fields) != nullptr ? timegm(&fields) : 0;
}

}  // namespace

bool is_atom_result(const Json& json, const fs::path& file) {
    return number_in_name(file.stem(), 1).value_or(2) <= 1 || json.contains("output_throughput") ||
           (json.contains("model_id") && json.contains("max_concurrency"));
}

void add_atom_result(const Json& json, const fs::path& file, Night& night) {
    const std::string stem = file.stem();
    CellFields fields = configuration_of(json, stem);
    const double ratio =
        number_in(json, "random_range_ratio").value_or(number_in_name(stem, 1).value_or(0.8));
    const std::string group = fmt::format("{}/{}", fields["backend"].text, fields["display"].text);
    const std::string load = fmt::format("{}-{}-{}-{}", fields["isl"].text, fields["osl"].text,
                                         fields["conc"].text, ratio);
    const MeasurementId id{.gpu = std::string(trim(optional_member<std::string>(json, "gpu_name"))),
                           .subject = fmt::format("{}/{}", group, load)};
    const Origin origin{.time = time_of(optional_member<std::string>(json, "date")),
                        .image = optional_member<std::string>(json, "docker_image")};
    night.note_origin(origin);
    night.scope.formats.insert(InputFormat::Atom);
    night.scope.gpus.insert(id.gpu);

    Strings problems;
    const double asked = number_in(json, "num_prompts").value_or(1);
    const double completed =
        number_in(json, "completed").value_or(json.contains("completed") ? 0 : asked);
    if (completed < asked) {
        problems.push_back(fmt::format("only {} of {} requests completed", completed, asked));
    }
    for (const char* metric :
         {"output_throughput", "total_token_throughput", "mean_ttft_ms", "mean_tpot_ms"}) {
        const bool is_latency = std::string_view(metric).ends_with("_ms");
        if (const double value = number_in(json, metric).value_or(0); value <= 0) {
            problems.push_back(fmt::format("its {} is missing, zero or not a number", metric));
        } else if (completed >= asked) {
            night.measurements.push_back(
                {.spec = {.id = {.gpu = id.gpu, .subject = id.subject, .metric = metric},
                          .format = InputFormat::Atom,
                          .unit = is_latency ? "ms" : "tok/s",
                          .tolerance = is_latency ? kLatencyTolerance : kThroughputTolerance},
                 .value = value,
                 .origin = origin,
                 .fields = fields});
        }
    }
    night.tests.push_back({{.group = group,
                            .name = load,
                            .status = problems.empty() ? CheckStatus::Passed : CheckStatus::Failed,
                            .message = join(problems, "; ")}});
    if (!problems.empty()) {
        night.accounted_for[id.subject].insert(id.gpu);
    }
}

std::string regressions_as_json(const Report& report) {
    // The key puts the configurations in the order that ATOM's own report has.
    using Key = std::tuple<std::string, std::string, std::uint64_t, std::uint64_t, std::uint64_t,
                           std::string, std::string>;
    std::map<Key, Json> results;
    std::map<Key, Json> details;
    std::set<Key> regressed;
    for (const Comparison& each : report.measurements) {
        const MetricSpec& spec = each.measurement.spec;
        CellFields fields = each.measurement.fields;
        const auto isl = parse_unsigned(fields["isl"].text);
        const auto osl = parse_unsigned(fields["osl"].text);
        const auto conc = parse_unsigned(fields["conc"].text);
        if (!isl || !osl || !conc) {
            continue;
        }
        const std::string backend =
            spec.format == InputFormat::Atom ? fields["backend"].text : "ATOM";
        const std::string& model = fields["display"].text;
        const Key key{backend, model, *isl, *osl, *conc, spec.id.subject, spec.id.gpu};
        const Json name = {
            {"backend", backend}, {"model", model}, {"isl", *isl}, {"osl", *osl}, {"conc", *conc}};
        results.try_emplace(key, name).first->second[spec.id.metric] = each.measurement.value;
        Json& detail = details.try_emplace(key, name).first->second;
        detail["model_id"] = fields["model_path"].text;
        detail["metrics"][spec.id.metric] = {
            {"current", each.measurement.value},
            {"baseline", each.expected.baseline},
            {"pct", std::round(each.percent().value_or(0) * 100) / 100}};
        if (each.trend == Trend::Regressed) {
            regressed.insert(key);
        }
    }
    Json json = {{"timestamp", to_rfc3339(now())},
                 {"regression_count", regressed.size()},
                 {"regressions", Json::array()},
                 {"all_results", Json::array()}};
    for (const auto& [key, result] : results) {
        json["all_results"].push_back(result);
        if (regressed.contains(key)) {
            json["regressions"].push_back(details.at(key));
        }
    }
    return pretty_json(json);
}

}  // namespace graft
