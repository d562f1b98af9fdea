#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/os/file.hpp"
#include "support/progress.hpp"

namespace graft::fuzz {

// Each target feeds its input to a family of parsers. They may refuse it with an `Error`. Any other
// exception is a finding, as are a crash, a hang and a broken property.

void deflate(const std::string& input);
void layer(const std::string& input);
void index(const std::string& input);
void spans(const std::string& input);
void zip(const std::string& input);
void python(const std::string& input);
void words(const std::string& input);
void recipe(const std::string& input);
void dockerfile(const std::string& input);
void documents(const std::string& input);
void reports(const std::string& input);
void binaries(const std::string& input);

/// Says whether `work` ended without an `Error`.
bool accepts(const std::function<void()>& work);
void require(bool holds, const char* property);

/// The same file each time, in a directory that goes with the process.
fs::path as_file(std::string_view bytes, const char* name);
Reporter& silence();

}  // namespace graft::fuzz
