#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/docker/documents.hpp"
#include "cli/docker/filters.hpp"
#include "cli/docker/format_flag.hpp"
#include "containers/container.hpp"
#include "support/json.hpp"
#include "support/text/pattern.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

bool pattern_finds(const std::string& pattern, const std::string& text) {
    return in_context("--filter", [&] { return Pattern(pattern); }).last_match(text).has_value();
}

bool is_from(const std::string& image, const Container& container) {
    const Catalog catalog = Store::catalog_in(Store::default_home());
    const std::string& own = container.record().image;
    return own == image || own == image + ":latest" || own + ":latest" == image ||
           contains(catalog.find_by_name_or_id(image), container.image_entry().digest,
                    &CatalogEntry::digest);
}

bool meets_filters(const Container& container, const Filters& filters) {
    const std::string& name = container.record().name;
    const auto has_name = [&](const std::string& value) {  // Docker's names start with a slash
        return pattern_finds(value, name) || pattern_finds(value, "/" + name);
    };
    return filters.admit("name", has_name) && filters.admit("id", [&](const std::string& value) {
        return container.id().starts_with(value);
    }) && filters.admit("status", [&](const std::string& value) {
        return state_of(container) == value;
    }) && filters.admit("exited", [&](const std::string& value) {
        return container.exit_status() &&
               std::to_string(container.exit_status().value_or(0)) == value;
    }) && filters.admit("ancestor", [&](const std::string& value) {
        return is_from(value, container);
    }) && filters.admit_labels(container.record().labels);
}

Json container_headers() {
    return {{"ID", "CONTAINER ID"}, {"Names", "NAMES"},          {"Image", "IMAGE"},
            {"Command", "COMMAND"}, {"CreatedAt", "CREATED AT"}, {"RunningFor", "CREATED"},
            {"State", "STATE"},     {"Status", "STATUS"},        {"Ports", "PORTS"},
            {"Mounts", "MOUNTS"},   {"Networks", "NETWORKS"},    {"Labels", "LABELS"}};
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

    line.flag("-a,--all", "Also those that have stopped", all);
    line.flag("-q,--quiet", "Print their ids alone", quiet);
    line.flag("--no-trunc", "Print whole ids and commands", whole);
    Filters filters(
        line, "-f,--filter KEY=VALUE",
        "name=PATTERN, id=PREFIX, status=STATE, label=NAME[=VALUE], ancestor=IMAGE or exited=N",
        {"name", "id", "status", "label", "ancestor", "exited"});
    FormatFlag format(line, "--format TEMPLATE");
    line.parse();
    const auto containers =
        filtered(Container::list(Store::default_home()), [&](const Container& each) {
            return (all || filters.has("status") || each.process()) && meets_filters(each, filters);
        });
    const Json list = transformed(containers, json_of);
    if (quiet || format.is_set() || line.acts_as_docker()) {
        const char* table =
            "table {{.ID}}\t{{.Image}}\t{{.Command}}\t{{.RunningFor}}\t{{.Status}}\t{{.Ports}}\t{{.Names}}";
        console.result(list, format.list(transformed(containers,
                                                     [&](const Container& each) {
                                                         return container_row(each, whole);
                                                     }),
                                         quiet ? "{{.ID}}" : table, container_headers()));
        return ExitStatus::Done;
    }
    Rows rows{{"CONTAINER ID", "IMAGE", "COMMAND", "CREATED", "STATUS", "NAMES"}};
    append(rows,
           transformed(containers, [&](const Container& each) { return row_of(each, whole); }));
    console.result(list, format_table(rows));
    return ExitStatus::Done;
}

}  // namespace graft
