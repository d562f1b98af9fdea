#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/flags/values.hpp"
#include "containers/container.hpp"
#include "runtime/idle_container.hpp"
#include "store/collect_garbage.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {

ExitStatus gc_command(CommandLine& line, Console& console) {
    GarbagePolicy policy;
    bool removes_all = false;
    line.flag("--older-than AGE", "Remove what was last used this long ago (default: 14d)",
              into(policy.older_than, parse_age));
    line.flag(
        "--max-size SIZE", "Remove the least recently used, down to this size",
        [&](const std::string& text) { policy.max_size = text == "0" ? 0 : parse_size(text); });
    line.flag("--all", "Remove all that no tag or container needs", removes_all);
    line.flag("--dry-run", "Only say how much would go", policy.dry_run);
    line.parse();
    if (removes_all) {
        policy.older_than = std::chrono::seconds(0);
    } else if (!policy.older_than && !policy.max_size) {
        policy.older_than = std::chrono::days(14);
    }

    Sandbox::enter_for_deleting();
    Workspace workspace(Store::default_home(), console);
    Store& store = workspace.store();
    if (!policy.dry_run) {
        Container::clear_remains(store.home());
        store.run_if_alone([&] { clear_abandoned_bundles(store.home(), true); });
    }
    const auto done = collect_garbage(policy, workspace);
    const auto [images, entries, freed, remaining] = done.value_or(Collection());
    if (!done) {
        console.warn("another graft is using the store, so nothing was removed");
    } else if (remaining > policy.max_size.value_or(remaining)) {
        console.warn(
            "tagged images and containers need more than --max-size; 'graft rmi' and 'graft rm' remove those");
    }
    const std::string summary =
        fmt::format("{} {}, leaving {}\n", policy.dry_run ? "would free" : "freed",
                    format_size(freed), format_size(remaining));
    const Json json = {{"busy", !done},
                       {"images", images},
                       {"entries", entries},
                       {"freed", freed},
                       {"remaining", remaining}};
    console.result(json, done ? summary : "");
    return ExitStatus::Done;
}

}  // namespace graft
