#include "cli/output.hpp"

#include <fmt/core.h>

#include "support/json.hpp"
#include "support/text/strings.hpp"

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

ExitStatus report_failed_checks(const std::vector<std::string>& problems,
                                std::string_view consequence, std::string_view hint,
                                Console& console) {
    constexpr std::size_t kMostShown = 20;
    const std::span shown(problems.begin(), std::min(problems.size(), kMostShown));
    const std::string more = problems.size() > shown.size()
                                 ? fmt::format("; and {} more", problems.size() - shown.size())
                                 : "";
    console.error(fmt::format("{}{}{}", join(shown, "; "), more, consequence), hint);
    return ExitStatus::ChecksFailed;
}

std::string logs_hint(const Results& results, const Arguments& arguments) {
    std::vector<std::string> logs;
    for (const CheckResult& check : results.blockers()) {
        logs.push_back(fs::path(arguments.results) / check.log);
    }
    return logs.empty()
               ? "for checks on several runners, use 'publish --stage', 'check' and 'promote'"
               : "see " + list_briefly(logs);
}

}  // namespace graft
