#pragma once

#include <cstddef>

// What the stand-in runtime offers to the stand-in libraries.
namespace stand_in {

/// Whether STAND_IN_FAULT asks for this fault on the current GPU.
bool injects(const char* kind, const char* place);

/// Ends an operation: the clock moves on, and any fault for this place strikes. Returns HIP's
/// status.
int conclude(const char* place, void* result, std::size_t size);

/// Whether these bytes lie in one allocation of the current GPU.
bool is_on_current_gpu(const void* memory, std::size_t size);

}  // namespace stand_in
