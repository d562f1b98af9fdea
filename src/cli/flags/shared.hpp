#pragma once

#include "checks/run_checks.hpp"
#include "cli/command_line.hpp"

// Flags that several commands have. Each is declared here, and only here.
namespace graft {

inline constexpr const char* kDefaultResults = "graft-results";

/// `--pull`. Without it, a name that was made locally wins over the registry's.
class PullFlag : NonMovable {
public:
    explicit PullFlag(CommandLine& line);

    [[nodiscard]] bool is_set() const { return when_ == When::Always; }
    [[nodiscard]] bool is_never() const { return when_ == When::Never; }
    /// `image` may also be the id of an image in the store.
    [[nodiscard]] Location locate(const std::string& image, Workspace& workspace) const;

private:
    enum class When : std::uint8_t { Missing, Always, Never };

    const CommandLine* line_;
    When when_ = When::Missing;
};

void declare_platform(CommandLine& line, std::optional<Platform>& platform);
void declare_results(CommandLine& line, std::string& directory);
void declare_sharing(CommandLine& line, bool& shares_indexes);
/// Declares `--no-lazy` and `--index-from`. They set the variables that stand for them, which every
/// `Workspace` of this process and of its helpers reads.
void declare_laziness(CommandLine& line);
void declare_force(CommandLine& line, bool& force);
/// Declares `--only`, `--cell` and `--where`.
void declare_selection(CommandLine& line, Selection& selection);
void declare_jobs(CommandLine& line, std::size_t& jobs);

/// Declares the selection, `--jobs` and `--retry-known-bad`.
void declare_check_options(CommandLine& line, CheckOptions& options);
}  // namespace graft
