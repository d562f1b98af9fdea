#pragma once

#include <filesystem>

#include "support/http/download.hpp"

namespace graft {

/// A `parallel_download` that outlasts its process. What has come of a large body waits in the file
/// `partial`, and the next download with that file starts from it. So its name must stand for the
/// content, and the reader must check what it gets. The file goes once all has been read.
///
/// It does without the file if there is little room, or if another download is using it.
SourcePtr lasting_download(const std::filesystem::path& partial, HttpRequest request,
                           std::uint64_t size, HttpSender send, Reporter& reporter);

}  // namespace graft
