#include "recipe/step.hpp"

namespace graft {
namespace {

bool compiles(const Step& step) {
    const auto* wheel = std::get_if<WheelStep>(&step.action);
    return wheel != nullptr && wheel->compile;
}

}  // namespace

bool Step::runs_a_command() const {
    return std::holds_alternative<RunStep>(action) || compiles(*this);
}

std::size_t Step::count_layers() const {
    if (std::holds_alternative<ConfigEdit>(action)) {
        return 0;
    }
    return compiles(*this) ? 2 : 1;
}

}  // namespace graft
