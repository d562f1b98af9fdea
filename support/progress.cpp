#include "support/progress.hpp"

namespace graft {

std::shared_ptr<Activity> Reporter::begin(std::string label, std::uint64_t total) {
    auto activity = std::make_shared<Activity>();
    activity->label = std::move(label);
    activity->total = total;
    show(activity);
    return activity;
}

SourcePtr Reporter::track(SourcePtr source, std::string label, std::uint64_t total) {
    return source_from([source = std::move(source),
                        activity = begin(std::move(label), total)](std::span<char> buffer) {
        const std::size_t count = source->read(buffer);
        activity->done += count;
        return count;
    });
}

}  // namespace graft
