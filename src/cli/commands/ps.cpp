#include <fmt/core.h>

#include "cli/commands.hpp"
#include "containers/container.hpp"
#include "support/json.hpp"
#include "support/text/pattern.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::string state_of(const Container& container) {
    if (container.process()) {
        return "running";
    }
    return container.exit_status() ? "exited" : "created";
}

bool pattern_finds(const std::string& pattern, const std::string& text) {
    return in_context("--filter", [&] { return Pattern(pattern); }).last_match(text).has_value();
}

/// As in Docker, each key must be met, by any of its values.
using Filters = std::map<std::string, Strings>;

Filters parse_filters(const Strings& conditions) {
    Filters filters;
    for (const std::string& condition : conditions) {
        const Cut parts = cut(condition, "=");
        if (!parts.found || !is_one_of(parts.before, {"name", "id", "status"})) {
            throw Error::bad_input("graft cannot honour the filter '{}'", condition)
                .with_hint(
                    "use name=PATTERN, id=PREFIX, or status= with created, running or exited");
        }
        filters[std::string(parts.before)].emplace_back(parts.after);
    }
    return filters;
}

bool meets_filters(const Container& container, const Filters& filters) {
    const std::string& name = container.record().name;
    return std::ranges::all_of(filters, [&](const auto& filter) {
        return std::ranges::any_of(filter.second, [&](const std::string& value) {
            if (filter.first == "name") {  // Docker's names start with a slash
                return pattern_finds(value, name) || pattern_finds(value, "/" + name);
            }
            return filter.first == "id" ? container.id().starts_with(value)
                                        : state_of(container) == value;
        });
    });
}

Strings row_of(const Container& container, bool whole) {
    constexpr std::size_t kCommandWidth = 24;
    const ContainerRecord& record = container.record();
    const auto exit = container.exit_status();
    const std::string not_ended = container.process() ? "Up" : "Created";
    return {whole ? container.id() : container.short_id(),
            record.image,
            join_shell_words(record.command()).substr(0, whole ? std::string::npos : kCommandWidth),
            to_rfc3339(record.created),
            exit ? fmt::format("Exited ({})", *exit) : not_ended,
            record.name};
}

Json json_of(const Container& container) {
    const ContainerRecord& record = container.record();
    return {{"id", container.id()},
            {"name", record.name},
            {"image", record.image},
            {"command", record.command()},
            {"created", to_rfc3339(record.created)},
            {"status", state_of(container)},
            {"exit_code", container.exit_status()}};
}

}  // namespace

ExitStatus ps_command(CommandLine& line, Console& console) {
    bool all = false;
    bool quiet = false;
    bool whole = false;
    Strings conditions;
    line.flag("-a,--all", "Also those that have stopped", all);
    line.flag("-q,--quiet", "Print their ids alone", quiet);
    line.flag("--no-trunc", "Print whole ids and commands", whole);
    line.flag("-f,--filter KEY=VALUE", "name=PATTERN, id=PREFIX or status=running|exited|created",
              conditions);
    line.parse();
    Filters filters = parse_filters(conditions);
    if (!all) {
        filters.try_emplace("status", Strings{"running"});
    }
    Json list = Json::array();
    Rows rows;
    if (!quiet) {
        rows.push_back({"CONTAINER ID", "IMAGE", "COMMAND", "CREATED", "STATUS", "NAMES"});
    }
    for (const Container& container : Container::list(Store::default_home())) {
        if (meets_filters(container, filters)) {
            list.push_back(json_of(container));
            auto& row = rows.emplace_back(row_of(container, whole));
            row.resize(quiet ? 1 : row.size());
        }
    }
    console.result(list, format_table(rows));
    return ExitStatus::Done;
}

}  // namespace graft
