// Sixty simulated nights of 300 measurements, with 1.5% of noise and a tolerance of 5%.

#include <fmt/core.h>

#include <random>

#include "report/report.hpp"
#include "testing.hpp"
#include "triage/finding.hpp"

namespace graft {
namespace {

constexpr int kNights = 60;
constexpr int kMeasurements = 300;

class Simulation {
public:
    explicit Simulation(unsigned seed) : random_(seed) {}

    /// `loss` gives the share by which a measurement is truly worse than it was at first.
    Report next_night(const std::function<double(int)>& loss) {
        Night night{.origin = {.time = now() - UnixTime{86'400} * (kNights - nights_++)}};
        for (int i = 0; i < kMeasurements; ++i) {
            const Tolerance tolerance{.better = i % 2 == 0 ? Direction::Lower : Direction::Higher};
            night.measurements.push_back(
                {.spec = {.id = {.subject = fmt::format("{:03}", i)}, .tolerance = tolerance},
                 .value = measure(i % 2 == 0 ? 1 + loss(i) : 1 - loss(i)),
                 .origin = night.origin});
        }
        Report report = Report::compare(night, history_, {});
        report.record_in(history_);
        history_.prune(std::chrono::days(14));
        return report;
    }

    /// Where nothing has really changed.
    bool survives_a_rerun(const Comparison& each) {
        Samples samples{.tolerance = each.measurement.spec.tolerance,
                        .baseline = each.expected.baseline};
        for (int i = 0; i < 3; ++i) {
            samples.suspect.push_back(measure(1));
            samples.good.push_back(measure(1));
        }
        return each.trend == Trend::Regressed && samples.judge() != Finding::Noise;
    }

private:
    double measure(double truth) { return 100 * truth * noise_(random_); }

    std::mt19937 random_;
    std::normal_distribution<> noise_{1, 0.015};
    History history_;
    int nights_ = 0;
};

/// The night on which a change starts: each from the second to the thirty-fifth, in turn.
int onset_of(int measurement) {
    return 1 + measurement % 34;
}

/// For each measurement, how many nights after the onset it was flagged.
std::map<int, std::set<int>> flagged_nights(unsigned seed,
                                            const std::function<double(int)>& loss_after) {
    Simulation simulation(seed);
    std::map<int, std::set<int>> flagged;
    for (int night = 0; night < kNights; ++night) {
        const auto loss = [&](int i) {
            return night < onset_of(i) ? 0 : loss_after(night - onset_of(i));
        };
        for (const Comparison& each : simulation.next_night(loss).measurements) {
            const int i = std::stoi(each.measurement.spec.id.subject);
            flagged[i].insert(each.trend == Trend::Regressed ? night - onset_of(i) : -1);
        }
    }
    return flagged;
}

TEST_CASE("a step of 10% is caught on its first night, and stays flagged") {
    int caught = 0;
    int lasting = 0;
    for (unsigned seed = 1; seed <= 5; ++seed) {
        for (const auto& [i, nights] : flagged_nights(seed, [](int /*since*/) { return 0.1; })) {
            caught += nights.contains(0) ? 1 : 0;
            lasting += nights.contains(kNights - 1 - onset_of(i)) ? 1 : 0;
        }
    }
    CAPTURE(caught, lasting);
    CHECK(caught >= 5 * kMeasurements * 99 / 100);
    CHECK(lasting >= 5 * kMeasurements * 98 / 100);
}

TEST_CASE("a drift of 0.5% a night is caught within 25 nights") {
    int slowest = 0;
    const auto flagged = flagged_nights(1, [](int since) { return 0.005 * (since + 1); });
    REQUIRE(std::ssize(flagged) == kMeasurements);
    for (const auto& [i, nights] : flagged) {
        const auto first = nights.lower_bound(0);
        slowest = std::max(slowest, first == nights.end() ? kNights : *first + 1);
    }
    CHECK(slowest <= 25);
}

TEST_CASE("with no change, few nights are flagged, and fewer after reruns") {
    constexpr int kSeeds = 10;
    int before = 0;
    int after = 0;
    for (unsigned seed = 1; seed <= kSeeds; ++seed) {
        Simulation simulation(seed);
        for (int night = 0; night < kNights; ++night) {
            const Report report = simulation.next_night([](int /*i*/) { return 0.0; });
            before += report.passed() ? 0 : 1;
            after += std::ranges::any_of(
                         report.measurements,
                         [&](const Comparison& each) { return simulation.survives_a_rerun(each); })
                         ? 1
                         : 0;
        }
    }
    CHECK(before * 3 < kSeeds * kNights);
    CHECK(after * 20 < kSeeds * kNights);
}

}  // namespace
}  // namespace graft
