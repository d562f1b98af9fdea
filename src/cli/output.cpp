#include "cli/output.hpp"

#include <fmt/core.h>

#include "support/json.hpp"
#include "support/text.hpp"

namespace graft {

ExitStatus print_image(const std::string& name, const Digest& digest, Json details,
                       const Arguments& arguments, Console& console) {
    const std::string image = fmt::format("{}@{}", name, digest.str());
    details["image"] = image;
    details["digest"] = digest.str();
    console.result(arguments.json ? pretty_json(details) : image + "\n");
    return ExitStatus::Done;
}

void print_names(const std::vector<std::string>& names, const Arguments& arguments,
                 Console& console) {
    console.result(arguments.json ? pretty_json(names)
                                  : join(names, "\n").append(names.empty() ? "" : "\n"));
}

}  // namespace graft
