#pragma once

#include "support/error.hpp"

namespace graft {

/// Runs `work`, and throws what `reword` makes of any `Damaged` error. A decoder calls all broken
/// bytes damaged, and only its caller knows whose fault they are.
template <typename Work, typename Reword>
auto rewording_damage(const Work& work, const Reword& reword) {
    try {
        return work();
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::Damaged) {
            throw reword(error);
        }
        throw;
    }
}

}  // namespace graft
