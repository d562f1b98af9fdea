#include "checks/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/error.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

bool has_id(const Check& check, const std::string& id) {
    return id == check.label() || (!id.empty() && id == check.cell);
}

CellFields all_fields(const Check& check, const std::string& id) {
    CellFields fields = check.fields;
    fields["check"] = {.text = check.name};
    fields["cell"] = {.text = id};
    return fields;
}

void require_match(const Selection& part, const std::vector<Check>& checks, std::string_view flag,
                   const std::string& word,
                   const std::function<std::string(const Check&)>& name_of) {
    if (std::ranges::none_of(checks, [&](const Check& check) { return part.selects(check); })) {
        std::set<std::string> names;
        std::ranges::transform(checks, std::inserter(names, names.end()), name_of);
        names.erase("");
        constexpr std::size_t kMostListed = 40;
        throw Error::bad_input("{}'{}' matches no cell", flag, word)
            .with_hint(names.empty() || names.size() > kMostListed
                           ? "'graft matrix' lists the cells"
                           : suggest(word, {names.begin(), names.end()}));
    }
}

}  // namespace

bool Selection::selects(const Check& check) const {
    const auto matches = [&](const std::string& glob) {
        return name_matches(glob, check.name) || name_matches(glob, check.label());
    };
    const auto is_id = [&](const std::string& id) { return has_id(check, id); };
    return (only.empty() || std::ranges::any_of(only, matches)) &&
           (cells.empty() || std::ranges::any_of(cells, is_id)) &&
           (filter_selects(where, all_fields(check, check.label())) ||
            filter_selects(where, all_fields(check, check.cell)));
}

void Selection::require_matches(const std::vector<Check>& checks) const {
    for (const std::string& glob : only) {
        require_match({.only = {glob}}, checks, "--only ", glob, &Check::name);
    }
    for (const std::string& id : cells) {
        require_match({.cells = {id}}, checks, "--cell ", id,
                      [&](const Check& check) { return shortest_id(check, checks); });
    }
    for (const auto& condition : where) {
        const std::string& field = condition.first;
        for (const std::string& glob : condition.second) {
            require_match(
                {.where = {{field, {glob}}}}, checks, fmt::format("--where {}=", field), glob,
                [&](const Check& check) { return all_fields(check, check.label())[field].text; });
        }
    }
    if (!checks.empty() &&
        std::ranges::none_of(checks, [&](const Check& check) { return selects(check); })) {
        throw Error::bad_input("no cell matches all of --only, --cell and --where")
            .with_hint("'graft matrix' lists the cells");
    }
}

std::string shortest_id(const Check& cell, const std::vector<Check>& checks) {
    const auto namesakes =
        std::ranges::count_if(checks, [&](const Check& each) { return has_id(each, cell.cell); });
    return namesakes == 1 ? cell.cell : cell.label();
}

Check find_cell(const std::string& id, const std::vector<Check>& checks) {
    Selection{.cells = {id}}.require_matches(checks);
    Strings labels;
    const Check* found = nullptr;
    for (const Check& check : checks) {
        if (check.label() == id) {
            return check;
        }
        if (has_id(check, id)) {
            found = &check;
            labels.push_back(check.label());
        }
    }
    if (labels.size() != 1) {
        throw Error::bad_input("--cell '{}' matches several cells", id)
            .with_hint("name one of " + list_briefly(labels));
    }
    return *found;
}

}  // namespace graft
