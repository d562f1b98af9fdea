#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/docker/container_choice.hpp"
#include "cli/docker/documents.hpp"
#include "cli/docker/format_flag.hpp"
#include "containers/container.hpp"
#include "support/json.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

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
            width_for_tables() ? short_age(record.created) : to_rfc3339(record.created),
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
    bool quiet = false;
    bool whole = false;
    ContainerChoice choice(line);
    line.flag("-q,--quiet", "Print their ids alone", quiet);
    line.flag("--no-trunc", "Print whole ids and commands", whole);
    FormatFlag format(line, "--format TEMPLATE");
    line.parse();
    const std::vector<Container> containers = choice.list();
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
    console.result(list, format_table(rows, whole ? std::nullopt : width_for_tables()));
    return ExitStatus::Done;
}

}  // namespace graft
