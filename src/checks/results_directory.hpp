#pragma once

#include "checks/results.hpp"

namespace graft {

/// Where `result.json`, `junit.xml`, the logs and the kept files go.
class ResultsDirectory {
public:
    static constexpr std::string_view kResultFile = "result.json";
    static constexpr std::string_view kJunitFile = "junit.xml";
    static constexpr std::string_view kStageFile = "stage.json";

    /// To be called before anything can fail: an earlier run's pass must not be taken for this
    /// one's.
    static void discard_verdict(const fs::path& path);
    /// Makes it.
    explicit ResultsDirectory(fs::path path);

    [[nodiscard]] const fs::path& path() const { return path_; }
    /// Both are names from this directory. The log's parent exists, and no earlier run's files do.
    [[nodiscard]] std::string log_for(const Check& check) const;
    [[nodiscard]] std::string kept_for(const Check& check) const;

    void write(const Results& results) const;

private:
    fs::path path_;
};

/// A name for a cell's files, whatever characters its own has.
std::string file_name_of(const Check& check);

}  // namespace graft
