#include "report/attendance.hpp"

#include <algorithm>

#include "support/text/strings.hpp"

namespace graft {

void Attendance::add(const Results& results) {
    for (const CheckResult& row : results.checks) {
        Cell& cell = cells_[{results.digest, row.label()}];
        cell.check = {.name = row.name, .cell = row.cell, .fields = row.fields};
        if (results.unproven.empty()) {  // otherwise `unproven` names the absent cells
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

std::vector<TestCase> Attendance::absences(const Selection& expected,
                                           const std::string& gpu) const {
    std::vector<Check> checks;
    std::vector<TestCase> absent;
    for (const auto& [key, cell] : cells_) {
        checks.push_back(cell.check);
        const std::string reported(cut(gpu, " ").before);
        Strings lacking;
        std::ranges::set_difference(!reported.empty() && cell.needed_on.contains(reported)
                                        ? std::set{reported}
                                        : cell.needed_on,
                                    cell.answered_on, std::back_inserter(lacking));
        TestCase test{
            .group = cell.check.name, .name = cell.check.cell, .status = CheckStatus::Skipped};
        if (!lacking.empty() && expected.selects(cell.check)) {
            std::erase(lacking, "");
            test.status = CheckStatus::Error;
            test.message =
                "no result has it" + (lacking.empty() ? "" : " on " + join(lacking, " or ")) +
                "; if it was not to run, name those that were with --only, --cell or --where";
            absent.push_back(test);
        } else if (cell.answered_on.empty()) {
            absent.push_back(test);
        }
    }
    expected.require_matches(checks);
    return absent;
}

}  // namespace graft
