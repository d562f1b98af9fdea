#pragma once

#include <set>

#include "checks/results.hpp"
#include "checks/selection.hpp"

namespace graft {

/// Which cells a night's results know of, and which of them some runner answered for. Each result
/// lists every cell of its suite, so the others show what a lost runner should have sent.
class Attendance {
public:
    struct Absence {
        std::string name;
        std::string cell;
        /// Why its absence is a failure. It is empty if the cell was not expected.
        std::string problem;
    };

    void add(const Results& results);
    /// For results that were loaded without their list of cells, which is needed once.
    [[nodiscard]] bool knows_suite(const Results& results) const {
        return suites_.contains({results.digest, results.unread_suite});
    }
    void note_suite(const Results& results) {
        suites_.emplace(results.digest, results.unread_suite);
    }

    /// The cells that lack an answer. Only those of `expected` need one. If `gpu` starts with one
    /// of a cell's architectures, it needs none on the others. Throws if `expected` names no cell.
    [[nodiscard]] std::vector<Absence> absences(const Selection& expected,
                                                const std::string& gpu) const;

private:
    struct Cell {
        /// It has only what a selection goes by.
        Check check;
        std::set<std::string> needed_on;
        std::set<std::string> answered_on;
    };

    /// By the image's digest and the cell's label.
    std::map<std::pair<Digest, std::string>, Cell> cells_;
    std::set<std::pair<Digest, std::string>> suites_;
};

}  // namespace graft
