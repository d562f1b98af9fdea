#pragma once

#include "report/night.hpp"

// One reader for each kind of input.
namespace graft {

/// With the benchmarks in the junit.xml beside it, if it was loaded from a file.
void add_graft_results(const Results& results, Night& night);

void add_junit(std::vector<TestCase> tests, const std::string& file, Night& night);
/// The latency in a test's TileOPs properties. A test whose properties are wrong becomes a failure.
std::optional<Measurement> take_tileops_measurement(TestCase& test);
/// Notes that a test gave no measurement, by its name alone if it never got to say its op.
void account_for(const TestCase& test, const std::string& gpu, Night& night);
MetricSpec tileops_gauge(std::string gpu, const std::string& op, const std::string& test);

/// By its keys, or by its name, so that an empty one is not passed over.
bool is_atom_result(const nlohmann::json& json, const fs::path& file);
void add_atom_result(const nlohmann::json& json, const fs::path& file, Night& night);

}  // namespace graft
