#include "report/history/history.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

namespace graft {
namespace {

/// More nights would steady the baseline little, and would hide more of an early drift.
constexpr std::size_t kNights = 20;
/// With fewer than three values, nothing tells which is the odd one.
constexpr std::size_t kMajority = 3;

/// A rerun takes the place of the earlier outcome, but a failure is not forgotten.
void add_outcome(CellOutcome outcome, std::vector<CellOutcome>& nights) {
    std::erase_if(nights, [&](const CellOutcome& earlier) {
        const bool is_replaced = earlier.origin->is_rerun_of(*outcome.origin);
        if (is_replaced && earlier.origin->image == outcome.origin->image &&
            earlier.fingerprint == outcome.fingerprint) {
            outcome.has_wavered = outcome.has_wavered || earlier.has_wavered ||
                                  std::set{earlier.status, outcome.status} ==
                                      std::set{CheckStatus::Passed, CheckStatus::Failed};
        }
        return is_replaced;
    });
    const auto later =
        std::ranges::upper_bound(nights, outcome.origin->time, {},
                                 [](const CellOutcome& each) { return each.origin->time; });
    nights.insert(later, std::move(outcome));
}

/// Visits each point with whether it was no regression.
void judge_points(const History::Series& series, const auto& visit) {
    Baseline baseline = series.pruned;
    for (const History::Point& point : series.points) {
        visit(point, baseline.add(point.value, point.is_accepted, series.spec.tolerance));
    }
}

}  // namespace

std::optional<double> Baseline::value(const Tolerance& tolerance) const {
    if (remembered || values.empty()) {
        return remembered;
    }
    return tolerance.typical(values);
}

bool Baseline::add(double night, bool is_accepted, const Tolerance& tolerance) {
    if (is_accepted) {
        // An accepted value counts three times, so that two other nights cannot outvote it.
        *this = {.values = std::vector(kMajority, night)};
        return true;
    }
    remembered = value(tolerance);
    const bool is_worse = remembered && tolerance.is_worse(night, *remembered);
    if (remembered && tolerance.is_better(night, *remembered)) {
        better.push_back(night);
    } else {
        better.clear();
    }
    if (better.size() >= kMajority) {
        values = std::exchange(better, {});
        remembered.reset();
    } else if (!is_worse && values.size() < (better.empty() ? kNights : kMajority)) {
        values.push_back(night);
        remembered.reset();
    }
    return !is_worse;
}

History::Expectation History::expect(const Measurement& measurement) const {
    const auto found = series.find(measurement.spec.id);
    if (found == series.end()) {
        return {};
    }
    const Tolerance& tolerance = measurement.spec.tolerance;
    Baseline baseline = found->second.pruned;
    const Origin* last_good = nullptr;
    const Origin* worse_since = nullptr;
    for (const auto& [run, value, is_accepted] : found->second.points) {
        const bool is_earlier = runs[run].is_rerun_of(measurement.origin)
                                    ? is_accepted
                                    : runs[run].time <= measurement.origin.time;
        if (!is_earlier && !baseline.values.empty()) {
            continue;
        }
        if (!baseline.add(value, is_accepted, tolerance)) {
            worse_since = worse_since != nullptr ? worse_since : &runs[run];
            continue;
        }
        worse_since = nullptr;
        if (!runs[run].image.empty() && runs[run].image != measurement.origin.image) {
            last_good = &runs[run];
        }
    }
    return {.baseline = baseline.value(tolerance),
            .nights = baseline.values.size(),
            .last_good = last_good != nullptr ? std::optional(*last_good) : std::nullopt,
            .worse_since = worse_since != nullptr ? std::optional(*worse_since) : std::nullopt};
}

std::optional<Origin> History::last_measured(const std::string& subject,
                                             const std::string& image) const {
    std::optional<Origin> last;
    for (const auto& [id, each] : series) {
        for (const Point& point :
             id.subject == subject ? std::span(each.points) : std::span<const Point>()) {
            if (const Origin& run = runs[point.run];
                !run.image.empty() && run.image != image && (!last || run.time >= last->time)) {
                last = run;
            }
        }
    }
    return last;
}

void History::record(const Measurement& measurement, bool is_accepted, const ReportScope& scope) {
    if (measurement.is_of_failed_cell) {  // its value must never become a baseline
        return;
    }
    const Origin& origin = measurement.origin;
    Series& own = series[measurement.spec.id];
    own.spec = measurement.spec;
    own.cell = measurement.cell;
    if (scope.is_of_one_gpu) {  // the report says nothing of the other types
        own.scope.formats = scope.formats;
    } else {
        own.scope = scope;
    }
    if (measurement.is_standing && !is_accepted &&
        std::ranges::any_of(own.points, [&](const Point& point) {
            return runs[point.run].image == origin.image;
        })) {
        return;  // one measurement must not count as several nights
    }
    if (runs.empty() || runs.back() != origin) {
        runs.push_back(origin);
    }
    std::erase_if(own.points, [&](const Point& point) {
        // What was accepted is that value, and not whatever a rerun may give.
        return runs[point.run].is_rerun_of(origin) && (is_accepted || !point.is_accepted);
    });
    const auto later = std::ranges::upper_bound(
        own.points, origin.time, {}, [&](const Point& point) { return runs[point.run].time; });
    own.points.insert(
        later, {.run = runs.size() - 1, .value = measurement.value, .is_accepted = is_accepted});
}

void History::record(const CellId& cell, const CellOutcome& outcome) {
    add_outcome(outcome, cells[cell]);
}

std::vector<CellOutcome> History::nights_until(const CellId& cell,
                                               const CellOutcome& outcome) const {
    std::vector<CellOutcome> nights =
        cells.contains(cell) ? cells.at(cell) : std::vector<CellOutcome>();
    std::erase_if(nights, [&](const CellOutcome& each) {
        return each.origin->time > outcome.origin->time &&
               !each.origin->is_rerun_of(*outcome.origin);
    });
    add_outcome(outcome, nights);
    return nights;
}

std::vector<History::Summary> History::summaries() const {
    std::map<std::tuple<std::string, std::string, std::string>, Summary> by_night;
    std::map<const Origin*, Summary*> known;
    const auto summary_of = [&](const Origin& origin) -> Summary& {
        Summary*& summary = known[&origin];
        if (summary == nullptr) {
            summary = &by_night[{origin.day(), origin.image, origin.commit}];
            summary->origin = origin.time < summary->origin.time ? summary->origin : origin;
        }
        return *summary;
    };
    for (const auto& [id, each] : series) {
        judge_points(each, [&](const Point& point, bool is_good) {
            summary_of(runs[point.run]).regressions += is_good ? 0 : 1;
        });
    }
    for (const auto& [id, nights] : cells) {
        for (const CellOutcome& night : nights) {
            summary_of(*night.origin).failures += is_failure(night.status) ? 1 : 0;
        }
    }
    std::vector<Summary> all = transformed(by_night, [](const auto& each) { return each.second; });
    std::ranges::sort(all, {}, [](const Summary& each) {
        return std::tie(each.origin.time, each.origin.image, each.origin.commit);
    });
    return all;
}

std::set<std::string> History::last_good_images() const {
    std::set<std::string> images;
    for (const auto& [id, each] : series) {
        std::string last;
        judge_points(each, [&](const Point& point, bool is_good) {
            last = is_good ? runs[point.run].image : last;
        });
        images.insert(last);
    }
    for (const auto& [id, nights] : cells) {
        if (const auto pass = TrackRecord::of(nights).last_pass) {
            images.insert(pass->origin->image);
        }
    }
    images.insert(last_good_night().value_or(Origin()).image);
    images.erase("");
    return images;
}

std::optional<Origin> History::last_good_night() const {
    const std::vector<Summary> good = filtered(summaries(), &Summary::is_good);
    return good.empty() ? std::nullopt : std::optional(good.back().origin);
}

void History::prune(std::chrono::seconds age) {
    UnixTime newest = 0;
    for (const Origin& run : runs) {
        // A run that is dated in the future must not age all the others.
        newest = std::max(newest, std::min(run.time, now()));
    }
    for (const auto& [id, nights] : cells) {
        newest = std::max(newest, nights.empty() ? 0 : std::min(nights.back().origin->time, now()));
    }
    for (auto& [id, nights] : cells) {
        std::erase_if(nights, [&](const CellOutcome& night) {
            return night.origin->time < newest - age.count();
        });
    }
    std::erase_if(cells, [](const auto& each) { return each.second.empty(); });
    for (auto& [id, each] : series) {
        const auto kept = std::ranges::find_if(each.points, [&](const Point& point) {
            return runs[point.run].time >= newest - age.count();
        });
        for (auto point = each.points.begin(); point != kept; ++point) {
            each.pruned.add(point->value, point->is_accepted, each.spec.tolerance);
        }
        each.points.erase(each.points.begin(), kept);
    }
}

}  // namespace graft
