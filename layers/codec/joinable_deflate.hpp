#pragma once

#include <string>

#include "support/stream.hpp"

// A DEFLATE stream is "joinable" if it has no final block and ends on a byte boundary. Any number
// of them, followed by an empty final block, make one valid stream.
namespace graft {

/// Compresses `bytes`. The result depends on nothing else: not the CPU, nor what came before.
std::string deflate_joinable(std::string_view bytes);

/// Copies a complete DEFLATE stream to `joinable` without recompressing it, and writes what it
/// inflates to into `plain`. Throws unless the stream ends exactly where `deflated` does.
void make_joinable(Source& deflated, Sink& joinable, Sink& plain);

}  // namespace graft
