#include "support/progress.hpp"

namespace graft {
namespace {

class TrackedSource final : public Source {
public:
    TrackedSource(SourcePtr source, std::shared_ptr<Activity> activity)
        : source_(std::move(source)), activity_(std::move(activity)) {}

    std::size_t read(std::span<char> buffer) override {
        const std::size_t count = source_->read(buffer);
        activity_->done += count;
        return count;
    }

private:
    SourcePtr source_;
    std::shared_ptr<Activity> activity_;
};

}  // namespace

std::shared_ptr<Activity> Reporter::begin(std::string label, std::uint64_t total) {
    auto activity = std::make_shared<Activity>();
    activity->label = std::move(label);
    activity->total = total;
    show(activity);
    return activity;
}

SourcePtr Reporter::track(SourcePtr source, std::string label, std::uint64_t total) {
    return std::make_unique<TrackedSource>(std::move(source), begin(std::move(label), total));
}

}  // namespace graft
