#include "containers/fault_guard.hpp"

namespace graft {

FaultGuard::FaultGuard(const Container& container)
    : watch_(ServerWatch::find(container.directory())) {}

Outcome FaultGuard::judge(Outcome outcome) const {
    if (const auto fault = watch_ ? watch_->fault() : std::nullopt) {
        return StartFailure{.status = kOwnFailure, .reason = *fault};
    }
    return outcome;
}

}  // namespace graft
