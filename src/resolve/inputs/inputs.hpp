#pragma once

#include "resolve/sources.hpp"
#include "upstream/git/commit_log.hpp"

// How each kind of input is resolved. Downloads that it finds are left pinned in `sources`.
namespace graft {

InputFields resolve_input(const Input& input, Sources& sources);

InputFields resolve_kind(const ImageInput& input, Sources& sources);
InputFields resolve_kind(const GitHubRunInput& input, Sources& sources);
InputFields resolve_kind(const WheelManifestInput& input, Sources& sources);
InputFields resolve_kind(const PytorchCiInput& input, Sources& sources);

/// Adds the fields `commit`, `short` and `committed`.
InputFields with_commit(InputFields fields, const std::string& commit, UnixTime time);

}  // namespace graft
