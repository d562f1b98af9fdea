#include "report/attendance.hpp"

#include <algorithm>

#include "support/text/strings.hpp"

namespace graft {

void Attendance::add(const Results& results) {
    for (const CheckResult& row : results.checks) {
        Cell& cell = cells_[{results.digest, row.label()}];
        cell.check = {.name = row.name, .cell = row.cell, .fields = row.fields};
        if (results.unproven.empty()) {  // otherwise that list has the absences already
            cell.needed_on.insert(row.needed_on.begin(), row.needed_on.end());
        }
        if (row.status == CheckStatus::Error && row.architecture.empty()) {
            // A runner that found no GPU has failed already, wherever it was.
            cell.answered_on.insert(row.needed_on.begin(), row.needed_on.end());
        }
        if (!row.is_unchosen()) {
            cell.answered_on.insert({"", row.architecture});
        }
    }
}

std::vector<Attendance::Absence> Attendance::absences(const Selection& expected,
                                                      const std::string& gpu) const {
    std::vector<Check> checks;
    std::vector<Absence> absent;
    for (const auto& [key, cell] : cells_) {
        checks.push_back(cell.check);
        const std::string one(cut(gpu, " ").before);
        std::vector<std::string> lacking;
        std::ranges::set_difference(
            !one.empty() && cell.needed_on.contains(one) ? std::set{one} : cell.needed_on,
            cell.answered_on, std::back_inserter(lacking));
        if (!lacking.empty() && expected.selects(cell.check)) {
            std::erase(lacking, "");
            absent.push_back(
                {.name = cell.check.name,
                 .cell = cell.check.cell,
                 .problem =
                     "no result has it" + (lacking.empty() ? "" : " on " + join(lacking, " or ")) +
                     "; if it was not to run, name those that were with --only, --cell or --where"});
        } else if (cell.answered_on.empty()) {
            absent.push_back({.name = cell.check.name, .cell = cell.check.cell});
        }
    }
    expected.require_matches(checks);
    return absent;
}

}  // namespace graft
