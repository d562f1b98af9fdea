#include "audit/audit.hpp"

#include "checks/candidate.hpp"
#include "cli/commands.hpp"
#include "cli/flags/shared.hpp"
#include "runtime/process_spec.hpp"
#include "support/json.hpp"

namespace graft {

ExitStatus audit_command(CommandLine& line, Console& console) {
    PullFlag pull(line);
    std::string name;
    AuditSettings settings;
    Strings variables;
    std::optional<Platform> platform;
    line.operand("IMAGE", "NAME, local:NAME or oci:DIR[:TAG]", name);
    line.repeatable(
        "--arch ARCH", "A GPU that it must work on, such as gfx942 (repeatable)",
        [&](const std::string& text) { append(settings.architectures, parse_amd_gpus(text)); });
    line.repeatable(
        "--allow GLOB", "Pass over the findings about these paths (repeatable)",
        [&](const std::string& text) { settings.allowed.push_back(checked_path_glob(text)); });
    line.flag("-e,--env NAME=VALUE", "Count this variable as set (repeatable)", variables);
    line.flag("--source FILE", "The same for what a shell script in the image exports",
              into(settings.script, ImagePath::parse));
    declare_platform(line, platform);
    declare_laziness(line);
    line.parse();
    const EnvList env = ProcessDefaults().overridden({.env = variables}).env;
    Workspace workspace(Store::default_home(), console);
    const Location location = pull.locate(name, workspace);
    const Image image = workspace.find(location, platform);
    const AuditReport report = audit_image(image, {.settings = settings, .env = env}, workspace);

    Rows rows;
    for (const auto& [package, targets] : report.packages) {
        rows.push_back({package, list_targets(targets)});
    }
    Json json = report;
    json["image"] = fmt::format("{}@{}", display_name(location.place), image.digest().str());
    console.result(json, (settings.architectures.empty() ? format_table(rows) : "") + report.str());
    console.note(report.summary());
    return report.passed() ? ExitStatus::Done : ExitStatus::ChecksFailed;
}

}  // namespace graft
