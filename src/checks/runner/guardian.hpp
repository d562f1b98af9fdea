#pragma once

namespace graft {

// Outside a container, nothing ends a check's processes if graft is killed. So `check --here` is
// two processes, and whichever of them survives ends the rest.

/// Forks, and returns in the child, which does the work. The parent passes signals on, and exits as
/// the child did once it has ended all that the child left. It must be called before any thread
/// exists.
void continue_under_guardian();

/// Whether there was a guardian, and it has been killed.
bool is_guardian_gone();

}  // namespace graft
