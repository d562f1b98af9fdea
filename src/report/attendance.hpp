#pragma once

#include <set>

#include "checks/results.hpp"
#include "checks/selection.hpp"

namespace graft {

/// Which cells a night's results know of, and which of them some runner answered for. Each result
/// lists every cell of its suite, so the others show what a lost runner should have sent.
class Attendance {
public:
    void add(const Results& results);
    /// Returns a test for each cell with no answer: an error if the cell is `expected`, and else a
    /// skip. If `gpu` starts with one of a cell's architectures, the others need no answer. Throws
    /// if `expected` names no cell.
    [[nodiscard]] std::vector<TestCase> absences(const Selection& expected,
                                                 const std::string& gpu) const;

private:
    struct Cell {
        /// Only the parts that a selection looks at are filled in.
        Check check;
        std::set<std::string> needed_on;
        std::set<std::string> answered_on;
    };

    /// The key is the image's digest and the cell's label.
    std::map<std::pair<Digest, std::string>, Cell> cells_;
};

}  // namespace graft
