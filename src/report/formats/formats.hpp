#pragma once

#include "report/report.hpp"

// A reader for each kind of input, and all that is particular to ATOM and TileOPs.
namespace graft {

/// Also adds the benchmarks in the junit.xml beside the results, if they were loaded from a file.
void add_graft_results(const Results& results, Night& night);

void add_junit(std::vector<TestCase> tests, const std::string& file, Night& night);
/// The latency in a test's TileOPs properties. A test whose properties are wrong becomes a failure.
std::optional<Measurement> take_tileops_measurement(TestCase& test);
/// Notes that a test gave no measurement, by its name alone if it ended before recording its op.
void account_for(const TestCase& test, const std::string& gpu, Night& night);
History read_tileops_history(const nlohmann::json& json);

/// The file's name counts as well as its keys, so that an empty result is not passed over.
bool is_atom_result(const nlohmann::json& json, const fs::path& file);
void add_atom_result(const nlohmann::json& json, const fs::path& file, Night& night);
/// Writes ATOM's regression_report.json, from the measurements that have isl, osl and conc.
std::string regressions_as_json(const Report& report);

}  // namespace graft
