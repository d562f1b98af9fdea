#include "triage/atom_matrix.hpp"

#include <algorithm>
#include <cmath>

#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The key is a server's model, arguments and variables.
using JobsByServer = std::map<std::array<std::string, 3>, Json>;

/// The largest loss in percent. ATOM writes Infinity where the baseline was zero.
double severity_of(const Json& entry) {
    double worst = 0;
    for (const auto& [metric, figures] : member(entry, "metrics").items()) {
        const double percent =
            figures.contains("pct")
                ? optional_member<std::optional<double>>(figures, "pct").value_or(HUGE_VAL)
                : 0;
        worst = std::max(worst, metric.ends_with("_ms") ? percent : -percent);
    }
    return worst;
}

/// A report names a model by its display name, or else by the end of its path and its suffix.
int likeness(CellFields variant, const std::string& model, const std::string& model_id) {
    const std::string path = variant["model_path"].text;
    const bool has_path = model_id == path || model_id.ends_with("/" + path);
    const std::string suffix = to_lower(variant["suffix"].text);
    if (to_lower(variant["display"].text) == to_lower(model)) {
        return has_path ? 4 : 3;
    }
    if (to_lower(split(path, '/').back()) + suffix == to_lower(model)) {
        return has_path ? 2 : 1;
    }
    return 0;
}

/// Returns false if the entry matches no variant, or lacks its load.
bool add_to_job(const Json& entry, const std::vector<CellFields>& variants, JobsByServer& jobs) {
    const auto score = [&](const CellFields& variant) {
        return likeness(variant, optional_member<std::string>(entry, "model"),
                        optional_member<std::string>(entry, "model_id"));
    };
    CellFields best = *std::ranges::max_element(variants, {}, score);
    Json load;
    for (const char* key : {"isl", "osl", "conc"}) {
        load[key] = member(entry, key);
    }
    if (score(best) == 0 || !std::ranges::all_of(load, &Json::is_number)) {
        return false;
    }
    Json& job = jobs[{best["model_path"].text, best["server_args"].text, best["env_vars"].text}];
    for (const char* name : {"model_path", "server_args", "env_vars", "runner", "prefix"}) {
        job.emplace(name, best[name].text);  // the server's first regression sets these
    }
    load.update({{"bench_args", best["bench_args"].text}, {"prefix", best["prefix"].text}});
    job["configs"].push_back(load);
    return true;
}

Json list_of_jobs(JobsByServer jobs) {
    Json list = Json::array();
    for (auto& [server, job] : jobs) {
        job["configs"] = compact_json(job["configs"]);  // the workflow takes it as text
        list.push_back(job);
    }
    return list;
}

}  // namespace

Json atom_rerun_matrix(const fs::path& regressions, const Catalogue& catalogue, std::size_t top,
                       Reporter& reporter) {
    if (catalogue.variants.empty()) {
        throw Error::bad_input("--catalog: it has no models to benchmark")
            .with_hint("name ATOM's .github/benchmark/models.json");
    }
    return decode_json(
        with_non_finite_as_null(read_text_file(regressions)), regressions.native(),
        ErrorKind::BadInput, [&](const Json& report) {
            if (!member(report, "regressions").is_array() || report.contains("measurements")) {
                throw Error::bad_input("{} is not a regression report", regressions.native())
                    .with_hint("'graft report --regressions FILE' writes one");
            }
            std::multimap<double, const Json*, std::greater<>> ranked;
            for (const Json& entry : report.at("regressions")) {
                ranked.emplace(severity_of(entry), &entry);
            }
            JobsByServer jobs;
            std::size_t chosen = 0;
            for (auto each = ranked.begin(); each != ranked.end() && chosen < top; ++each) {
                if (add_to_job(*each->second, catalogue.variants, jobs)) {
                    ++chosen;
                } else {
                    reporter.warn(
                        "passing over '{}': the catalogue has no such model, or it lacks isl, osl or conc",
                        optional_member<std::string>(*each->second, "model"));
                }
            }
            return list_of_jobs(std::move(jobs));
        });
}

}  // namespace graft
