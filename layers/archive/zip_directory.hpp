#pragma once

#include <vector>

#include "layers/archive/zip_member.hpp"

// Own code, because libarchive does not tell where an entry's DEFLATE stream lies.
namespace graft {

bool looks_like_zip(const InputFile& file);

/// Reads the central directory, zip64 included. `name` is for messages.
std::vector<ZipMember> read_zip_directory(InputFile file, std::string name);

}  // namespace graft
