#include "runtime/container.hpp"

#include <fmt/core.h>

#include "support/encoding.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

/// Owns a container in runc's care, and the directory that describes it.
class Runc : Pinned {
public:
    explicit Runc(const fs::path& scratch) : bundle_(TempPath::directory(scratch)) {}

    ~Runc() {
        if (ended_) {
            return;
        }
        try {
            Command kill = command({"delete", "--force"});
            kill.cancellable = false;
            kill.timeout = std::chrono::seconds(30);
            run_command(kill);
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nothing more can be done
        }
    }

    [[nodiscard]] const fs::path& bundle() const { return bundle_.path(); }

    ContainerExit run(Sink& output, std::optional<std::chrono::seconds> timeout) {
        Command start = command({"run", "--bundle", bundle(), "--pid-file", bundle() / "pid"});
        start.output = &output;
        start.timeout = timeout;
        const CommandResult result = run_command(start);
        if (result.timed_out) {
            return {.timed_out = true};
        }
        ended_ = !path_exists(bundle() / "state" / id_);
        // runc's own failures have no status of their own, but they leave no pid file.
        if (!path_exists(bundle() / "pid")) {
            return {.start_failure = last_complaint(result.status)};
        }
        return {.status = result.status};
    }

private:
    [[nodiscard]] Command command(std::vector<std::string> arguments) const {
        arguments.insert(arguments.begin(), {"runc", "--root", bundle() / "state", "--log",
                                             bundle() / "log", "--log-format", "json"});
        arguments.push_back(id_);
        // Under systemd, runc would take these as meant for the container.
        Variables environment = host_environment();
        environment.erase("NOTIFY_SOCKET");
        environment.erase("LISTEN_FDS");
        return {.arguments = std::move(arguments), .environment = std::move(environment)};
    }

    [[nodiscard]] std::string last_complaint(int status) const {
        const std::string log = read_file_if_present(bundle() / "log").value_or("");
        const auto lines = split_lines(log);
        const Json last = Json::parse(lines.empty() ? "" : lines.back(), nullptr, false);
        const Json& message = member(last, "msg");
        return message.is_string() ? message.get<std::string>()
                                   : fmt::format("runc ended with status {}", status);
    }

    TempPath bundle_;
    std::string id_ = "graft-" + random_hex(8);
    bool ended_ = false;
};

}  // namespace

ContainerExit run_container(const ContainerSpec& spec, const RootFilesystem& root, Sink& output,
                            std::optional<std::chrono::seconds> timeout, const fs::path& scratch) {
    Runc runc(scratch);
    write_bundle(spec, root.path(), runc.bundle());
    return runc.run(output, timeout);
}

}  // namespace graft
