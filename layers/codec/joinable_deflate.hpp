#pragma once

#include <string>

#include "layers/codec/block_reader.hpp"

// A DEFLATE stream is "joinable" if it has no final block and ends on a byte boundary. Any number
// of them, followed by an empty final block, make one valid stream.
namespace graft {

/// Compresses `bytes`. The result depends on nothing else: not the CPU, nor what came before.
std::string deflate_joinable(std::string_view bytes);

/// Copies a complete DEFLATE stream to `joinable` without recompressing it, and writes what it
/// inflates to into `plain`. Throws unless the stream ends exactly where `deflated` does.
void make_joinable(Source& deflated, Sink& joinable, Sink& plain,
                   const std::function<void(BlockReader&)>& before_block);

}  // namespace graft
