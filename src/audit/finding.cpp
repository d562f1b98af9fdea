#include "audit/finding.hpp"

#include <array>

#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

struct FindingWords {
    std::string_view name;
    /// The words that come before what is lacking.
    std::string_view lead;
};

constexpr auto kFindingWords = std::to_array<FindingWords>({
    {.name = "architecture", .lead = "it has no code for"},
    {.name = "kernel-files", .lead = "it has no kernel files for"},
    {.name = "compiler", .lead = "the compiler does not know"},
    {.name = "missing-library", .lead = "the loader would not find"},
    {.name = "missing-version", .lead = "it needs the version"},
    {.name = "missing-symbol", .lead = "nothing that it loads defines"},
    {.name = "cuda-build"},
    {.name = "second-runtime"},
    {.name = "unreadable"},
});

}  // namespace

std::string_view AuditFinding::kind_name() const {
    return kFindingWords.at(static_cast<std::size_t>(kind)).name;
}

std::string AuditFinding::detail() const {
    if (lacks.empty()) {
        return remark;
    }
    return fmt::format("{} {}{}{}", kFindingWords.at(static_cast<std::size_t>(kind)).lead,
                       list_briefly(lacks), remark.empty() ? "" : "; ", remark);
}

std::string AuditFinding::str() const {
    return fmt::format("{}{}: {}", path.str(), package.empty() ? "" : fmt::format(" ({})", package),
                       detail());
}

void to_json(Json& json, const AuditFinding& finding) {
    json = {{"kind", finding.kind_name()}, {"path", finding.path},   {"package", finding.package},
            {"detail", finding.detail()},  {"lacks", finding.lacks}, {"step", finding.step}};
}

}  // namespace graft
