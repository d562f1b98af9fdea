#pragma once

#include "support/http/download.hpp"

namespace graft {

/// A `parallel_download` that a later process can resume from the file `partial`. That file's name
/// must stand for the content, and the reader must verify what it gets. The file is removed at the
/// end, and is not used if there is little room or another download holds it.
SourcePtr lasting_download(const fs::path& partial, HttpRequest request, std::uint64_t size,
                           HttpSender send, Reporter& reporter);

}  // namespace graft
