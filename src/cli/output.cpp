#include "cli/output.hpp"

#include <fmt/core.h>

#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {

ExitStatus print_image(const std::string& name, const Digest& digest, Json details,
                       Console& console) {
    const std::string image = fmt::format("{}@{}", name, digest.str());
    details["image"] = image;
    details["digest"] = digest;
    console.result(details, image + "\n");
    return ExitStatus::Done;
}

ExitStatus report_image(const ImageOutcome& outcome, Json details, Console& console) {
    report_to_step(outcome, console);
    console.sum_up();
    if (outcome.problems.empty() || console.wants_json()) {
        print_image(outcome.name, outcome.digest, std::move(details), console);
    }
    return ExitStatus::Done;
}

void print_names(const Strings& names, Console& console) {
    console.result(names, join(names, "\n").append(names.empty() ? "" : "\n"));
}

ExitStatus report_problems(const Strings& problems, std::string_view consequence,
                           std::string_view hint, Console& console) {
    if (problems.empty()) {
        return ExitStatus::Done;
    }
    constexpr std::size_t kMostShown = 20;
    const std::span shown(problems.begin(), std::min(problems.size(), kMostShown));
    const std::string more = problems.size() > shown.size()
                                 ? fmt::format("; and {} more", problems.size() - shown.size())
                                 : "";
    console.error(fmt::format("{}{}{}", join(shown, "; "), more, consequence), hint);
    return ExitStatus::ChecksFailed;
}

Strings problems_in(const Results& results) {
    return transformed(results.blockers(), [](const CheckResult& check) {
        return fmt::format("the check '{}' did not pass: {}", check.label(), check.reason);
    });
}

std::string logs_hint(const Results& results, const fs::path& directory) {
    const Strings logs = transformed<std::string>(
        results.blockers(), [&](const CheckResult& check) { return directory / check.log; });
    return logs.empty()
               ? "for checks on several runners, use 'publish --stage', 'check' and 'promote'"
               : "see " + list_briefly(logs);
}

std::string as_terminal_text(const Section& section, bool is_whole) {
    constexpr std::size_t kMostRows = 20;
    const std::size_t most = is_whole ? SIZE_MAX : kMostRows;
    Rows rows{section.header};
    for (const auto& row : std::span(section.rows).first(std::min(most, section.rows.size()))) {
        rows.push_back(transformed(row, [](const Text& each) { return brief_cell(each.text); }));
    }
    return fmt::format(
        "\n{} ({})\n{}{}", section.title, section.rows.size(), format_table(rows),
        section.rows.size() > most ? fmt::format("and {} more\n", section.rows.size() - most) : "");
}

std::string as_terminal_text(const Facts& facts) {
    return format_table(
        transformed(facts, [](const auto& fact) { return Strings{fact.first, fact.second.text}; }));
}

void write_page(const fs::path& name, std::string_view text) {
    const fs::path file = fs::absolute(name);
    make_directories(file.parent_path());
    replace_file(file, text, Durability::Cache);
}

Json entry_as_json(const CatalogEntry& entry) {
    return {{"name", entry.name.familiar()}, {"tag", entry.tag}, {"digest", entry.digest}};
}

}  // namespace graft
