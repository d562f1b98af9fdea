#include "cli/container_batch.hpp"

#include "cli/container_names.hpp"
#include "cli/output.hpp"
#include "support/vectors.hpp"

namespace graft {

ContainerBatch::ContainerBatch(const Strings& names, bool ignores_absent, Console& console)
    : console_(&console) {
    for (const std::string& name : names) {
        try {
            remaining_.emplace_back(name, find_container(name));
        } catch (const Error& error) {
            if (!ignores_absent || error.kind() != ErrorKind::NotFound) {
                note(error);
            }
        }
    }
}

void ContainerBatch::for_each(const std::function<void(const Container&)>& act) {
    for (const auto& [name, container] : std::exchange(remaining_, {})) {
        try {
            act(container);
            remaining_.emplace_back(name, container);
        } catch (const Error& error) {
            note(error);
        }
    }
}

ExitStatus ContainerBatch::finish() const {
    const auto names = transformed(remaining_, [](const auto& each) { return each.first; });
    if (!failure_ || !console_->wants_json()) {
        print_names(names, *console_);
    }
    if (failure_) {
        throw Error(*failure_);
    }
    return ExitStatus::Done;
}

void ContainerBatch::note(const Error& error) {
    if (failure_) {
        console_->warn(error.what());
    } else {
        failure_ = error;
    }
}

}  // namespace graft
