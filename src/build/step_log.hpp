#pragma once

#include <deque>
#include <mutex>
#include <string>

#include "resolve/pinned_recipe.hpp"
#include "support/progress.hpp"
#include "support/time.hpp"

namespace graft {

/// Gives "step 3 of 9". The steps of all stages are counted as one list.
std::string step_number(const PinnedRecipe& pinned, const PinnedStep& step);

/// Prints a line for each step of a stage, with what it made and how long it took. Later steps go
/// on while a step's layers are being written, and the lines still come in the steps' order. Safe
/// to call from any thread.
class StepLog : NonMovable {
public:
    /// What is known of a step so far. Only the log reads and writes it.
    struct Entry {
        const PinnedStep* step = nullptr;
        std::string number;
        std::string title;
        Stopwatch watch;
        double seconds = 0;
        /// How many calls of `end_work` are yet to come.
        std::size_t open = 1;
        std::size_t made = 0;
        std::size_t cached = 0;
        std::uint64_t bytes = 0;
        bool has_begun_aloud = false;
    };

    /// `prefix` goes before each line.
    StepLog(const PinnedRecipe& pinned, std::string prefix, Reporter& reporter)
        : pinned_(&pinned), prefix_(std::move(prefix)), reporter_(&reporter) {}

    /// The step's time starts with `watch`. Its line comes once `end_work` has been called for this
    /// call and for each `add_work`.
    Entry& begin(const PinnedStep& step, const Stopwatch& watch);
    /// A step without a name is called by the first of its parts that has a summary.
    void describe(Entry& entry, const std::string& summary);
    void add_work(Entry& entry);
    void end_work(Entry& entry);

    /// Says which command's output follows.
    void announce(Entry& entry, const std::string& summary);
    /// Counts a layer, or with no `bytes` a command that changed nothing.
    void count(Entry& entry, std::uint64_t bytes, bool is_cached);
    /// The label for the bar of the step's layers.
    [[nodiscard]] static std::string label_of(const Entry& entry);

private:
    const PinnedRecipe* pinned_;
    std::string prefix_;
    Reporter* reporter_;
    std::mutex mutex_;
    std::deque<Entry> entries_;
    std::size_t printed_ = 0;
};

}  // namespace graft
