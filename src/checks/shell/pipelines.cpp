#include "checks/shell/pipelines.hpp"

#include <utility>

#include "support/limits.hpp"
#include "support/vectors.hpp"

namespace graft {

void PipelineFinder::open(Scope scope) {
    constexpr std::size_t kDeepest = 200;
    frames_.push_back({.scope = scope});
    require_count_within(frames_.size(), kDeepest, "levels of nesting in shell text");
}

void PipelineFinder::close_to(std::size_t depth) {
    while (frames_.size() > depth) {
        end_pipeline(Operator::None);
        const Frame closed = std::move(frames_.back());
        frames_.pop_back();
        if (!frames_.empty() && closed.scope != Scope::Argument) {
            std::vector<std::size_t>& inner = frames_.back().inner;
            append(inner, closed.ended);
        }
    }
}

void PipelineFinder::continue_as(Scope scope) {
    end_pipeline(Operator::None);
    frames_.back().scope = scope;
}

void PipelineFinder::negate() {
    frames_.back().command_start.reset();
    frames_.back().is_negated = true;
}

void PipelineFinder::start_token(std::size_t at) {
    std::optional<std::size_t>& start = frames_.back().command_start;
    start = start.value_or(at);
}

void PipelineFinder::end_token(std::size_t at) {
    frames_.back().current.whole.end = at;
}

void PipelineFinder::pipe(std::size_t at) {
    Frame& frame = frames_.back();
    if (const auto start = std::exchange(frame.command_start, std::nullopt)) {
        frame.current.writers.push_back({.begin = *start, .end = at});
        frame.current.whole.begin = frame.current.writers.front().begin;
    }
}

void PipelineFinder::end_pipeline(Operator next) {
    Frame& frame = frames_.back();
    if (!frame.current.writers.empty()) {
        frame.inner.push_back(pipelines_.size());
        pipelines_.push_back(std::move(frame.current));
    }
    // A function may be called as a condition. After `||` the text deals with a failure itself.
    const bool is_tested = frame.scope == Scope::Condition || frame.is_negated ||
                           next == Operator::And ||
                           (frame.scope == Scope::Function && next != Operator::Or);
    for (const std::size_t position : frame.inner) {
        pipelines_[position].is_tested = is_tested;
        if (!is_tested && next != Operator::Or) {
            frame.ended.push_back(position);
        }
    }
    frame = {.scope = frame.scope, .ended = std::move(frame.ended)};
}

}  // namespace graft
