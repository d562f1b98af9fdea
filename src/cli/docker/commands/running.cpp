// kill, wait and port.

#include <csignal>

#include "cli/commands.hpp"
#include "cli/container_batch.hpp"
#include "cli/container_names.hpp"
#include "cli/docker/documents.hpp"
#include "cli/docker/for_each_name.hpp"
#include "containers/control.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {

ExitStatus kill_command(CommandLine& line, Console& console) {
    Strings names;
    int signal = SIGKILL;
    line.operands("CONTAINER", "A name or an id", names);
    line.flag("-s,--signal SIGNAL", "By name or number (default: KILL)",
              into(signal, parse_signal));
    line.parse();
    ContainerBatch batch(names, false, console);
    batch.for_each([&](const Container& container) { send_signal(container, signal); });
    return batch.finish();
}

ExitStatus wait_command(CommandLine& line, Console& console) {
    Strings names;
    line.operands("CONTAINER", "A name or an id", names);
    line.parse();
    // All the watches are opened first, since a container of --rm may go while another is awaited.
    std::vector<ExitWatch> watches;
    const ExitStatus status = for_each_name(names, console, [&](const std::string& name) {
        watches.emplace_back(find_container(name));
    });
    const std::vector<int> statuses = transformed(watches, &ExitWatch::await);
    console.result(
        statuses,
        join(transformed(statuses, [](int each) { return fmt::format("{}\n", each); }), ""));
    return status;
}

ExitStatus port_command(CommandLine& line, Console& console) {
    std::string name;
    std::string wanted;
    line.operand("CONTAINER", "A name or an id", name);
    line.operand("PORT", "Just this one, as in 80 or 53/udp", wanted,
                 CommandLine::Presence::Optional);
    line.parse();
    const Container container = find_container(name);
    const auto ports = filtered(open_ports_of(container), [&](const PublishedPort& port) {
        return wanted.empty() || port.inside() == wanted || port.inside() == wanted + "/tcp";
    });
    if (ports.empty() && !wanted.empty()) {
        throw Error::not_found("the container {} does not publish {}", name, wanted);
    }
    std::string text;
    for (const PublishedPort& port : ports) {
        text += fmt::format("{}{}\n", wanted.empty() ? port.inside() + " -> " : "", port.outside());
    }
    console.result(ports, text);
    return ExitStatus::Done;
}

}  // namespace graft
