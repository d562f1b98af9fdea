#include "containers/fault_guard.hpp"

namespace graft {

FaultGuard::FaultGuard(const Container& container, Since since)
    : watch_(ServerWatch::find(container.directory())),
      known_faults_(watch_ && since == Since::Now ? watch_->status().fault_count() : 0) {}

Outcome FaultGuard::judge(Outcome outcome) const {
    if (const auto fault = watch_ ? watch_->fault_after(known_faults_) : std::nullopt) {
        return StartFailure{.status = kOwnFailure, .reason = *fault};
    }
    return outcome;
}

}  // namespace graft
