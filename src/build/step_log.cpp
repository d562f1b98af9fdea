#include "build/step_log.hpp"

#include <fmt/core.h>

#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"
#include "upstream/git/commit_log.hpp"

namespace graft {
namespace {

std::string title_of_step(const PinnedStep& step, const std::string& summary) {
    constexpr std::size_t kLongestTitle = 100;
    std::string title = step.title.empty() ? summary : step.title;
    if (const auto* git = std::get_if<Pinned<GitStep>>(&step.action)) {
        title = replace_all(title, git->source.commit, short_commit(git->source.commit));
    }
    const auto* config = std::get_if<Pinned<ConfigStep>>(&step.action);
    if (config != nullptr && step.title.empty()) {
        for (const auto& [name, value] : config->step.edit.env) {
            title += " " + name;  // without the value, which may be a secret
        }
    }
    return count_characters(title) <= kLongestTitle
               ? title
               : fmt::format("{}...", first_characters(title, kLongestTitle));
}

std::string outcome_of_step(const StepLog::Entry& entry) {
    if (entry.made + entry.cached == 0) {
        return "";
    }
    const std::string size = entry.bytes == 0 ? "no changes" : format_size(entry.bytes);
    if (entry.made == 0) {
        return fmt::format(" ({}, cached)", size);
    }
    const std::string parts =
        entry.cached == 0
            ? ""
            : fmt::format(", {} of {} layers cached", entry.cached, entry.made + entry.cached);
    return fmt::format(" ({}, {}{})", size, format_duration(entry.seconds), parts);
}

}  // namespace

std::string step_number(const PinnedRecipe& pinned, const PinnedStep& step) {
    std::size_t number = 0;
    std::size_t count = 0;
    for (const PinnedStage& stage : pinned.stages) {
        for (const PinnedStep& each : stage.steps) {
            count += each.where == Step::kImplied ? 0 : 1;
            number = &each == &step ? count : number;
        }
    }
    // Choosing wheels builds only the first steps, while the lock lists them all.
    const std::size_t left_out = pinned.lock.steps.size() - pinned.steps().size();
    return fmt::format("step {} of {}", number, count + left_out);
}

StepLog::Entry& StepLog::begin(const PinnedStep& step, const Stopwatch& watch) {
    const std::scoped_lock lock(mutex_);
    return entries_.emplace_back(
        Entry{.step = &step, .number = step_number(*pinned_, step), .watch = watch});
}

void StepLog::describe(Entry& entry, const std::string& summary) {
    const std::scoped_lock lock(mutex_);
    if (entry.title.empty()) {
        entry.title = title_of_step(*entry.step, summary);
    }
}

void StepLog::add_work(Entry& entry) {
    const std::scoped_lock lock(mutex_);
    ++entry.open;
}

void StepLog::end_work(Entry& entry) {
    const std::scoped_lock lock(mutex_);
    --entry.open;
    entry.seconds = entry.watch.seconds();
    for (; printed_ < entries_.size() && entries_[printed_].open == 0; ++printed_) {
        const Entry& ended = entries_[printed_];
        if (ended.step->where == Step::kImplied) {
            continue;
        }
        reporter_->note_in_one_row(fmt::format("{}{}: {}", prefix_, ended.number,
                                               ended.has_begun_aloud ? "done" : ended.title),
                                   outcome_of_step(ended));
    }
}

void StepLog::announce(Entry& entry, const std::string& summary) {
    const std::scoped_lock lock(mutex_);
    const std::string title = title_of_step(*entry.step, summary);
    if (entry.made + entry.cached == 0) {
        entry.watch = {};  // until now the command has only waited for earlier steps' layers
    }
    if (!entry.has_begun_aloud || title != entry.title) {
        reporter_->note_in_one_row(fmt::format("{}{}: {}", prefix_, entry.number, title), "");
    }
    entry.has_begun_aloud = entry.has_begun_aloud || title == entry.title;
}

void StepLog::count(Entry& entry, std::uint64_t bytes, bool is_cached) {
    const std::scoped_lock lock(mutex_);
    ++(is_cached ? entry.cached : entry.made);
    entry.bytes += bytes;
}

std::string StepLog::label_of(const Entry& entry) {
    return fmt::format("{}: {}", entry.number, entry.title);
}

}  // namespace graft
