#include "upstream/git/history.hpp"

#include <fmt/core.h>

#include <ranges>

#include "support/text/strings.hpp"

namespace graft {

bool CommitHistory::deepen() {
    constexpr std::int64_t kFirstDepth = 64;
    constexpr std::int64_t kGrowth = 8;
    if (depth_ > 0 && boundary_.empty()) {
        return false;
    }
    depth_ = std::clamp<std::int64_t>(depth_ * kGrowth, kFirstDepth, INT32_MAX);
    repository_->fetch_commit(commit_,
                              {Strings{"--filter=tree:0", fmt::format("--depth={}", depth_)}});
    const std::size_t before = std::exchange(order_, {}).size();
    const std::string listing =
        repository_->run({"rev-list", "--timestamp", "--parents", "--date-order", commit_});
    for (const std::string_view line : split_lines(trim(listing))) {
        const auto fields = split(line, ' ');
        commits_[order_.emplace_back(fields.at(1))] = {
            .time = static_cast<UnixTime>(parse_unsigned(fields[0]).value_or(0)),
            .parents = {fields.begin() + 2, fields.end()}};
    }
    boundary_.clear();
    const std::string shallow = read_file_if_present(repository_->path() / "shallow").value_or("");
    for (const std::string& id : split_fields(shallow)) {
        if (commits_.contains(id)) {
            boundary_.emplace(id);
        }
    }
    return order_.size() > before;
}

std::set<std::string> CommitHistory::ancestry_of(const std::string& commit) const {
    std::set<std::string> ancestry{commit};
    for (const std::string& id : order_) {
        if (ancestry.contains(id)) {
            ancestry.insert(commits_.at(id).parents.begin(), commits_.at(id).parents.end());
        }
    }
    return ancestry;
}

/// A branch that was merged later may fork from before the ancestor. Without the path from the
/// ancestor back to that fork, git would count the fork among the later commits.
void CommitHistory::add_paths(const std::set<std::string>& ancestry,
                              const std::set<std::string>& forks, CommitSpan& span) const {
    std::set<std::string> on_path;
    for (const std::string& id : std::views::reverse(order_)) {
        const Strings& parents = commits_.at(id).parents;
        const auto is_on_path = [&](const std::string& parent) { return on_path.contains(parent); };
        const bool continues = std::ranges::any_of(parents, is_on_path);
        if (!ancestry.contains(id) || !(continues || forks.contains(id))) {
            continue;
        }
        on_path.insert(id);
        // git knows all of a commit's parents or none.
        for (const std::string& end : continues ? parents : std::vector{id}) {
            if (!continues || !is_on_path(end)) {
                span.shallow.insert(end);
            }
        }
    }
    span.commits.merge(on_path);
    span.commits.insert(span.shallow.begin(), span.shallow.end());
}

CommitSpan CommitHistory::span_from(const std::string& ancestor) const {
    const std::set<std::string> ancestry = ancestry_of(ancestor);
    CommitSpan span{.is_certain = commits_.contains(ancestor)};
    std::set<std::string> forks{ancestor};
    UnixTime oldest = INT64_MAX;
    for (const std::string& id : order_) {
        const auto& [time, parents] = commits_.at(id);
        if (!ancestry.contains(id)) {
            span.commits.insert(id);
            std::ranges::copy_if(
                parents, std::inserter(forks, forks.end()),
                [&](const std::string& parent) { return ancestry.contains(parent); });
        }
        if (!ancestry.contains(id) || forks.contains(id)) {
            oldest = std::min(oldest, time);
        }
    }
    for (const std::string& id : boundary_) {
        if (span.commits.contains(id)) {
            span.shallow.insert(id);
        }
        // A path to a fork may lie behind any boundary that is not older than the fork.
        if (span.commits.contains(id) || (forks.size() > 1 && commits_.at(id).time >= oldest)) {
            span.is_certain = false;
        }
    }
    add_paths(ancestry, forks, span);
    return span;
}

}  // namespace graft
