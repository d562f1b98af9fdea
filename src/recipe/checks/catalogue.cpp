#include "recipe/checks/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr std::size_t kMaxRows = 20'000;
constexpr const char* kRandomPrompts = "random";

/// ATOM's nightly sends random prompts. Its other kinds need another client, and take `isl` and
/// `osl` as mere labels.
Catalogue empty_benchmark_catalogue() {
    return {.id = "result_filename",
            .usual = {{"bench_kind", {kRandomPrompts}}, {"cadence", {Scenario().cadence}}}};
}

std::string text_in(const Json& object, const char* key) {
    return optional_member<std::string>(object, key);
}

std::string text_or(const Json& object, const char* key, const std::string& fallback) {
    const std::string text = text_in(object, key);
    return trim(text).empty() ? fallback : text;
}

std::string join_given(Strings parts, std::string_view separator) {
    std::erase(parts, "");
    return join(parts, separator);
}

CellFields cell_fields_of(const Json& object) {
    auto members = object.get<std::map<std::string, Json>>();
    std::erase_if(members, [](const auto& each) { return each.second.is_null(); });
    return Json(members).get<CellFields>();
}

void rename(CellFields& row, const std::string& alias, const std::string& name) {
    if (const auto given = row.extract(alias);
        given && row.try_emplace(name, given.mapped()).first->second != given.mapped()) {
        throw Error::bad_input("a row has both '{}' and '{}', and they differ", alias, name)
            .with_hint("keep one");
    }
}

std::vector<Scenario> scenarios_in(const Json& list) {
    std::vector<Scenario> scenarios;
    for (const Json& each : list) {
        scenarios.push_back(
            {.input_length = each.at("isl").get<std::uint64_t>(),
             .output_length = each.at("osl").get<std::uint64_t>(),
             .concurrencies = each.at("concurrency").get<std::vector<std::uint64_t>>(),
             .range_ratio = each.value("random_range_ratio", Scenario().range_ratio),
             .cadence = text_or(each, "cadence", Scenario().cadence)});
    }
    return scenarios;
}

std::string result_name(CellFields variant) {
    return variant["prefix"].text + variant["suffix"].text;
}

struct Band {
    std::uint64_t least = 0;
    std::uint64_t most = UINT64_MAX;
};

void add_scenario_cells(const CellFields& variant, const std::vector<Scenario>& scenarios,
                        Band band, std::vector<CellFields>& rows) {
    for (const auto& [isl, osl, concurrencies, ratio, cadence] : scenarios) {
        for (const std::uint64_t conc : concurrencies) {
            if (conc >= band.least && conc <= band.most) {
                const std::string name =
                    fmt::format("{}-{}-{}-{}-{}", result_name(variant), isl, osl, conc, ratio);
                rows.push_back(cell_fields_of({{"isl", isl},
                                               {"osl", osl},
                                               {"conc", conc},
                                               {"ratio", ratio},
                                               {"cadence", cadence},
                                               {"result_filename", name}}));
                rows.back().insert(variant.begin(), variant.end());
                require_count_within(rows.size(), kMaxRows, "rows");
            }
        }
    }
}

std::string server_arguments(const Json& config, const Json& variant) {
    const Json& tp = member(config, "tp");
    return join_given(
        {"--kv_cache_dtype " +
             optional_member<std::optional<std::string>>(config, "kv_cache_dtype").value_or("fp8"),
         tp.is_null() ? "" : "-tp " + tp.get<CellField>().text,
         optional_member<bool>(config, "trust_remote_code") ? "--trust-remote-code" : "",
         text_in(config, "extra_args"), text_in(variant, "extra_args")},
        " ");
}

CellFields variant_fields(const Json& model, const Json& variant) {
    return cell_fields_of(
        {{"display",
          join_given({model.at("display").get<std::string>(), text_in(variant, "label")}, " ")},
         {"prefix", model.at("prefix")},
         {"suffix", text_in(variant, "suffix")},
         {"model_path", variant.value("path", model.at("path").get<std::string>())},
         {"server_args", server_arguments(member(model, "config"), variant)},
         {"bench_kind",
          text_or(variant, "bench_kind", text_or(model, "bench_kind", kRandomPrompts))},
         {"bench_args", text_in(variant, "bench_args")},
         {"env_vars", join_given({text_in(model, "env_vars"), text_in(variant, "env_vars")}, "\n")},
         {"runner", model.at("runner")}});
}

/// models.json as an object, with variants and scenarios.
Catalogue benchmarks_by_model(const Json& json, const std::vector<Scenario>& given) {
    constexpr std::uint64_t kUsualMostConcurrency = 256;
    Catalogue catalogue = empty_benchmark_catalogue();
    for (const Json& model : json.at("models")) {
        const Json& listed = member(model, "variants");
        for (const Json& variant : listed.empty() ? Json::array({Json::object()}) : listed) {
            std::vector<Scenario> scenarios = given;
            for (const Json& list : {member(variant, "scenarios"), member(model, "scenarios"),
                                     member(json, "default_scenarios")}) {
                scenarios = scenarios.empty() ? scenarios_in(list) : scenarios;
            }
            add_scenario_cells(catalogue.variants.emplace_back(variant_fields(model, variant)),
                               scenarios,
                               {.least = optional_member<std::uint64_t>(variant, "conc_min"),
                                .most = variant.value("conc_max", kUsualMostConcurrency)},
                               catalogue.rows);
        }
    }
    return catalogue;
}

/// models.json as a list of variants, which has no scenarios.
Catalogue benchmarks_by_variant(std::vector<CellFields> variants,
                                const std::vector<Scenario>& scenarios) {
    Catalogue catalogue = empty_benchmark_catalogue();
    for (CellFields& variant : variants) {
        rename(variant, "path", "model_path");
        rename(variant, "args", "server_args");
        for (const char* field : {"suffix", "server_args", "bench_args", "env_vars"}) {
            variant.try_emplace(field);
        }
        if (CellField& kind = variant["bench_kind"]; trim(kind.text).empty()) {
            kind.text = kRandomPrompts;
        }
        add_scenario_cells(catalogue.variants.emplace_back(variant), scenarios, {}, catalogue.rows);
        variant.try_emplace("cadence", CellField{.text = Scenario().cadence});
        variant.try_emplace(catalogue.id, CellField{.text = result_name(variant)});
    }
    if (scenarios.empty()) {
        catalogue.rows = std::move(variants);
    }
    return catalogue;
}

/// models_accuracy.json
Catalogue accuracy_tests(std::vector<CellFields> rows) {
    for (CellFields& row : rows) {
        rename(row, "accuracy_test_threshold", "accuracy_threshold");
        rename(row, "extra_args", "extraArgs");
    }
    return {.rows = std::move(rows),
            .id = "model_name",
            .optional_fields = {"accuracy_threshold", "extraArgs", "client_command",
                                "mtp_accept_threshold", "priority"}};
}

Catalogue catalogue_of(const Json& json, const std::vector<Scenario>& scenarios) {
    if (json.contains("models")) {
        return benchmarks_by_model(json, scenarios);
    }
    if (!json.is_array()) {
        throw Error::bad_input("it is neither a list of rows nor an object with 'models'");
    }
    require_count_within(json.size(), kMaxRows, "rows");
    auto rows = transformed(json, cell_fields_of);
    const auto all_have = [&](const char* field) {
        return std::ranges::all_of(rows,
                                   [&](const CellFields& row) { return row.contains(field); });
    };
    if (all_have("prefix") && all_have("path")) {
        return benchmarks_by_variant(std::move(rows), scenarios);
    }
    if (!scenarios.empty()) {
        throw Error::bad_input("it is not a benchmark catalogue, so it takes no 'scenarios'");
    }
    const bool is_atoms = std::ranges::any_of(rows, [](const CellFields& row) {
        return row.contains("model_name") && row.contains("model_path");
    });
    return is_atoms || all_have("model_name") ? accuracy_tests(std::move(rows))
                                              : Catalogue{.rows = std::move(rows)};
}

}  // namespace

Catalogue Catalogue::parse(std::string_view json, std::string_view what,
                           const std::vector<Scenario>& scenarios) {
    require_size_within(json.size(), 16 * kMiB, what);
    return in_context(what, [&] {
        return decode_json(json, "the catalogue", ErrorKind::BadInput,
                           [&](const Json& parsed) { return catalogue_of(parsed, scenarios); });
    });
}

}  // namespace graft
