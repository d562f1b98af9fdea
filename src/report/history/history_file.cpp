#include "report/history/history_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/formats/formats.hpp"
#include "support/json_fields.hpp"

namespace graft {
namespace {

constexpr int kHistoryFormat = 1;

/// A series as the file holds it, with its points in columns.
struct StoredSeries {
    History::Series series;
    bool lower_is_better = false;
    bool has_no_direction = false;
    std::vector<std::size_t> runs;
    std::vector<double> values;
    /// Positions in `values`.
    std::set<std::size_t> accepted;
};

void series_fields(Is<StoredSeries> auto& stored, const auto& visit) {
    auto& spec = stored.series.spec;
    visit("gpu", spec.id.gpu);
    visit("subject", spec.id.subject);
    visit("metric", spec.id.metric);
    visit("source", spec.format);
    visit("unit", spec.unit);
    visit("tolerance", spec.tolerance.share);
    visit("floor", spec.tolerance.floor);
    visit("inclusive", spec.tolerance.is_inclusive);
    visit("pruned", stored.series.pruned.values);
    visit("pruned_better", stored.series.pruned.better);
    visit("lower_is_better", stored.lower_is_better);
    visit("runs", stored.runs);
    visit("values", stored.values);
    visit("accepted", stored.accepted);
    visit.added("has_no_direction", stored.has_no_direction);
    visit.added("cell", stored.series.cell);
    visit.added("with_gpus", stored.series.scope.gpus);
    visit.added("with_sources", stored.series.scope.formats);
}

/// A cell's nights as the file holds them. All but `runs` go by position, and most are empty.
struct StoredCell {
    CellId id;
    std::vector<std::size_t> runs;
    std::map<std::size_t, CheckStatus> failures;
    std::map<std::size_t, Strings> failed_tests;
    std::set<std::size_t> wavered;
    /// A fingerprint holds from its position on.
    std::map<std::size_t, std::string> fingerprints;
};

void cell_fields(Is<StoredCell> auto& stored, const auto& visit) {
    visit("gpu", stored.id.gpu);
    visit("cell", stored.id.label);
    visit("runs", stored.runs);
    visit.if_set("failures", stored.failures);
    visit.if_set("failed_tests", stored.failed_tests);
    visit.if_set("wavered", stored.wavered);
    visit.if_set("fingerprints", stored.fingerprints);
}

void decode_cell(const Json& item, const std::vector<std::shared_ptr<const Origin>>& runs,
                 History& history) {
    StoredCell stored;
    cell_fields(stored, FieldReader(item));
    std::string fingerprint;
    for (std::size_t i = 0; i < stored.runs.size(); ++i) {
        if (stored.runs[i] >= runs.size()) {
            throw Error::bad_input("the cell '{}' names a run that is not there", stored.id.label);
        }
        fingerprint = stored.fingerprints.try_emplace(i, fingerprint).first->second;
        history.cells[stored.id].push_back(
            {.origin = runs[stored.runs[i]],
             .status = stored.failures.try_emplace(i, CheckStatus::Passed).first->second,
             .failed_tests = stored.failed_tests[i],
             .has_wavered = stored.wavered.contains(i),
             .fingerprint = fingerprint});
    }
}

/// Numbers the runs in the order of their first use, and writes a line for each.
class RunList {
public:
    std::size_t number_of(const Origin& run) {
        const auto [number, is_new] =
            numbers_.try_emplace({run.time, run.image, run.commit}, numbers_.size());
        if (is_new) {
            lines_.push_back("\n" + compact_json(run));
        }
        return number->second;
    }

    [[nodiscard]] const Strings& lines() const { return lines_; }

private:
    std::map<std::tuple<UnixTime, std::string, std::string>, std::size_t> numbers_;
    Strings lines_;
};

std::string encode_cell(const CellId& id, const std::vector<CellOutcome>& nights, RunList& runs) {
    StoredCell stored{.id = id};
    for (std::size_t i = 0; i < nights.size(); ++i) {
        const CellOutcome& night = nights[i];
        stored.runs.push_back(runs.number_of(*night.origin));
        if (night.status != CheckStatus::Passed) {
            stored.failures[i] = night.status;
        }
        if (!night.failed_tests.empty()) {
            stored.failed_tests[i] = night.failed_tests;
        }
        if (night.has_wavered) {
            stored.wavered.insert(i);
        }
        if (night.fingerprint != (i == 0 ? "" : nights[i - 1].fingerprint)) {
            stored.fingerprints[i] = night.fingerprint;
        }
    }
    Json item;
    cell_fields(stored, FieldWriter(item));
    return compact_json(item);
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
                            .formats = {series.spec.format}};
        }
    }
}

History decode_history(const Json& json) {
    History history;
    for (const Json& run : json.at("runs").get_ref<const Json::array_t&>()) {
        history.runs.push_back({.time = parse_history_time(run.at("time")),
                                .image = run.at("image"),
                                .commit = run.at("commit")});
    }
    for (const Json& item : json.at("measurements").get_ref<const Json::array_t&>()) {
        StoredSeries stored;
        series_fields(stored, FieldReader(item));
        auto& [series, lower_is_better, has_no_direction, runs, values, accepted] = stored;
        if (lower_is_better || has_no_direction) {
            series.spec.tolerance.better = lower_is_better ? Direction::Lower : Direction::Unknown;
        }
        if (runs.size() != values.size() ||
            (!runs.empty() && std::ranges::max(runs) >= history.runs.size())) {
            throw Error::bad_input("the values of {} do not fit its runs", series.spec.id.name());
        }
        for (std::size_t i = 0; i < runs.size(); ++i) {
            series.points.push_back(
                {.run = runs[i], .value = values[i], .is_accepted = accepted.contains(i)});
        }
        history.series[series.spec.id] = series;
    }
    const auto origins = transformed(
        history.runs, [](const Origin& run) { return std::make_shared<const Origin>(run); });
    for (const Json& item : member(json, "cells")) {
        decode_cell(item, origins, history);
    }
    infer_scopes(history);
    return history;
}

History read_history(const fs::path& file, bool& is_foreign) {
    const std::string text = read_text_file(file);
    try {
        return decode_json(
            with_non_finite_as_null(text), "it", ErrorKind::BadInput, [&](const Json& json) {
                is_foreign = !json.contains("format");
                if (!is_foreign && json.at("format") != kHistoryFormat) {
                    throw Error::bad_input("it has format {}, and this graft reads {}",
                                           compact_json(json.at("format")), kHistoryFormat);
                }
                return is_foreign ? read_tileops_history(json) : decode_history(json);
            });
    } catch (const Error& error) {
        throw Error(error.kind(),
                    fmt::format("cannot read the history {}: {}", file.native(), error.what()),
                    "it was left as it is; restore it, or move it away to start a new one");
    }
}

/// Writes a line for each run, measurement and cell, and leaves out the runs that none of them
/// needs.
std::string encode_history(const History& history) {
    RunList runs;
    Strings measurements;
    for (const auto& [id, series] : history.series) {
        StoredSeries stored{.series = series,
                            .lower_is_better = series.spec.tolerance.better == Direction::Lower,
                            .has_no_direction = series.spec.tolerance.better == Direction::Unknown};
        for (const auto& [run, value, is_accepted] : series.points) {
            if (is_accepted) {
                stored.accepted.insert(stored.values.size());
            }
            stored.runs.push_back(runs.number_of(history.runs[run]));
            stored.values.push_back(value);
        }
        Json item;
        series_fields(stored, FieldWriter(item));
        measurements.push_back("\n" + compact_json(item));
    }
    const Strings cells = transformed(history.cells, [&](const auto& each) {
        return "\n" + encode_cell(each.first, each.second, runs);
    });
    return fmt::format(
        "{{\"format\":{},\"runs\":[{}\n],\"measurements\":[{}\n],\"cells\":[{}\n]}}\n",
        kHistoryFormat, join(runs.lines(), ","), join(measurements, ","), join(cells, ","));
}

/// The lock is on the directory, since the file is replaced.
fs::path directory_for(const fs::path& file) {
    make_directories(file.parent_path());
    return file.parent_path();
}

}  // namespace

UnixTime parse_history_time(const std::string& text) {
    if (const auto time = parse_rfc3339(text)) {
        return *time;
    }
    throw Error::bad_input("'{}' is not a time", text);
}

History load_history(const fs::path& file) {
    if (!path_exists(file)) {
        throw Error::not_found("there is no history {}", file.native())
            .with_hint("'graft report --record' starts one");
    }
    bool is_foreign = false;
    return read_history(file, is_foreign);
}

History load_history_if_present(const fs::path& file, std::string_view consequence,
                                Reporter& reporter) {
    if (!path_exists(file)) {
        reporter.warn("there is no history {}, so {}; 'graft report --record' starts one",
                      file.native(), consequence);
        return {};
    }
    return load_history(file);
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
        reporter.note("the history is in graft's format now; TileOPs' own is kept as {}",
                      copy.native());
    }
    replace_file(file_, encode_history(history_), Durability::Synced);
}

}  // namespace graft
