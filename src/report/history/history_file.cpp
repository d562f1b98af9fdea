#include "report/history/history_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/formats/formats.hpp"
#include "support/json_fields.hpp"

namespace graft {
namespace {

constexpr int kHistoryFormat = 1;

template <typename Series, typename Visit>
void series_fields(Series& series, const Visit& visit) {
    visit("gpu", series.gauge.id.gpu);
    visit("subject", series.gauge.id.subject);
    visit("metric", series.gauge.id.metric);
    visit("source", series.gauge.format);
    visit("unit", series.gauge.unit);
    visit("tolerance", series.gauge.tolerance.share);
    visit("floor", series.gauge.tolerance.floor);
    visit("inclusive", series.gauge.tolerance.is_inclusive);
    visit("pruned", series.pruned.values);
    visit("pruned_better", series.pruned.better);
}

UnixTime time_in(const std::string& text) {
    if (const auto time = parse_rfc3339(text)) {
        return *time;
    }
    throw Error(ErrorKind::BadInput, fmt::format("'{}' is not a time", text));
}

const Json::array_t& list_in(const Json& json, const char* key) {
    return json.at(key).get_ref<const Json::array_t&>();
}

Direction direction_in(const Json& series) {
    if (series.at("lower_is_better").get<bool>()) {
        return Direction::Lower;
    }
    return optional_member<bool>(series, "has_no_direction") ? Direction::Unknown
                                                             : Direction::Higher;
}

/// A series that states no scope was reported together with those that share its last run.
void infer_scopes(History& history) {
    std::map<std::size_t, std::set<std::string>> gpus_by_run;
    for (const auto& [id, series] : history.series) {
        if (!series.points.empty()) {
            gpus_by_run[series.points.back().run].insert(id.gpu);
        }
    }
    for (auto& [id, series] : history.series) {
        if (series.scope.formats.empty() && !series.points.empty()) {
            series.scope = {.gpus = gpus_by_run[series.points.back().run],
                            .formats = {series.gauge.format}};
        }
    }
}

History decode(const Json& json) {
    History history;
    for (const Json& run : list_in(json, "runs")) {
        history.runs.push_back({.time = time_in(run.at("time")),
                                .image = run.at("image"),
                                .commit = run.at("commit")});
    }
    for (const Json& item : list_in(json, "measurements")) {
        History::Series series;
        series_fields(series, FieldReader(item));
        series.gauge.tolerance.better = direction_in(item);
        series.cell = optional_member<std::string>(item, "cell");
        series.scope = {.gpus = optional_member<std::set<std::string>>(item, "with_gpus"),
                        .formats = optional_member<std::set<std::string>>(item, "with_sources")};
        const auto runs = item.at("runs").get<std::vector<std::size_t>>();
        const auto values = item.at("values").get<std::vector<double>>();
        const auto accepted = item.at("accepted").get<std::set<std::size_t>>();
        if (runs.size() != values.size() || std::ranges::any_of(runs, [&](std::size_t run) {
                return run >= history.runs.size();
            })) {
            throw Error(ErrorKind::BadInput, fmt::format("the values of {} do not fit its runs",
                                                         series.gauge.id.name()));
        }
        for (std::size_t i = 0; i < runs.size(); ++i) {
            series.points.push_back(
                {.run = runs[i], .value = values[i], .is_accepted = accepted.contains(i)});
        }
        history.series[series.gauge.id] = series;
    }
    infer_scopes(history);
    return history;
}

History decode_tileops(const Json& json) {
    History history;
    for (const Json& run : list_in(json, "runs")) {
        const Origin origin{.time = time_in(run.at("date").get<std::string>() + "T00:00:00Z"),
                            .commit = optional_member<std::string>(run, "commit")};
        const auto gpu = optional_member<std::string>(run, "gpu");
        for (const auto& [op, tests] : run.at("ops").items()) {
            for (const auto& [test, figures] : tests.items()) {
                if (const Json& latency = member(member(figures, "tileops"), "latency_ms");
                    latency.is_number()) {
                    history.record({.gauge = tileops_gauge(gpu == "N/A" ? "" : gpu, op, test),
                                    .value = latency,
                                    .origin = origin},
                                   false);
                }
            }
        }
    }
    return history;
}

History read_history(const fs::path& file, bool& is_foreign) {
    const std::string text = read_text_file(file);
    try {
        return decode_json(
            with_non_finite_as_null(text), "it", ErrorKind::BadInput, [&](const Json& json) {
                is_foreign = !json.contains("format");
                if (!is_foreign && json.at("format") != kHistoryFormat) {
                    throw Error(ErrorKind::BadInput,
                                fmt::format("it has format {}, and this graft reads {}",
                                            compact_json(json.at("format")), kHistoryFormat));
                }
                return is_foreign ? decode_tileops(json) : decode(json);
            });
    } catch (const Error& error) {
        throw Error(error.kind(),
                    fmt::format("cannot read the history {}: {}", file.native(), error.what()),
                    "it was left as it is; restore it, or move it away to start a new one");
    }
}

/// A line for each run and each measurement, and no run that no point needs.
std::string encode_history(const History& history) {
    std::map<std::size_t, std::size_t> numbers;
    std::string runs;
    std::string measurements;
    for (const auto& [id, series] : history.series) {
        Json item = {
            {"runs", Json::array()}, {"values", Json::array()}, {"accepted", Json::array()}};
        series_fields(series, FieldWriter(item));
        const Direction better = series.gauge.tolerance.better;
        item.update({{"lower_is_better", better == Direction::Lower},
                     {"has_no_direction", better == Direction::Unknown},
                     {"cell", series.cell},
                     {"with_gpus", series.scope.gpus},
                     {"with_sources", series.scope.formats}});
        for (const auto& [run, value, is_accepted] : series.points) {
            const auto [number, is_new] = numbers.try_emplace(run, numbers.size());
            if (const Origin& origin = history.runs[run]; is_new) {
                runs +=
                    (runs.empty() ? "\n" : ",\n") + compact_json({{"time", to_rfc3339(origin.time)},
                                                                  {"image", origin.image},
                                                                  {"commit", origin.commit}});
            }
            item["runs"].push_back(number->second);
            item["values"].push_back(value);
            if (is_accepted) {
                item["accepted"].push_back(item["values"].size() - 1);
            }
        }
        measurements += (measurements.empty() ? "\n" : ",\n") + compact_json(item);
    }
    return fmt::format("{{\"format\":{},\"runs\":[{}\n],\"measurements\":[{}\n]}}\n",
                       kHistoryFormat, runs, measurements);
}

/// The lock is on the directory, since the file is replaced.
fs::path directory_for(const fs::path& file) {
    make_directories(file.parent_path());
    return file.parent_path();
}

}  // namespace

History load_history(const fs::path& file) {
    if (!path_exists(file)) {
        throw Error(ErrorKind::NotFound, fmt::format("there is no history {}", file.native()),
                    "'graft report --record' starts one");
    }
    bool is_foreign = false;
    return read_history(file, is_foreign);
}

HistoryUpdate::HistoryUpdate(const fs::path& file)
    : file_(fs::weakly_canonical(fs::absolute(file))),
      lock_(directory_for(file_), FileLock::Mode::Exclusive) {
    if (path_exists(file)) {
        history_ = read_history(file, is_foreign_);
    }
}

void HistoryUpdate::commit(Reporter& reporter) const {
    if (is_foreign_) {
        const fs::path copy = file_.native() + ".tileops";
        replace_file(copy, read_file(file_), Durability::Synced);
        reporter.note(fmt::format(
            "the history is in graft's format now; TileOPs' own is kept as {}", copy.native()));
    }
    replace_file(file_, encode_history(history_), Durability::Synced);
}

}  // namespace graft
