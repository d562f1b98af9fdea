#pragma once

#include "checks/cell/cell_files.hpp"
#include "checks/results.hpp"
#include "support/text/pattern.hpp"

namespace graft {

/// Reads a check's metrics from its command's output and its files.
class Measurements {
public:
    explicit Measurements(const std::vector<MetricRule>& rules);

    void see_output(std::string_view line);

    /// Adds every metric to the result, with or without a value. Returns what is wrong with them.
    Strings take(const CellFiles& files, CheckResult& result);

private:
    struct Search {
        const MetricRule* rule = nullptr;
        std::optional<Pattern> pattern;
        std::optional<std::string> last;

        void see(std::string_view line);
        [[nodiscard]] double read(const CellFiles& files);
    };

    std::vector<Search> searches_;
};

}  // namespace graft
