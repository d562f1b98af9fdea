#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/flags/values.hpp"
#include "cli/store_tables.hpp"
#include "containers/container.hpp"
#include "runtime/idle_container.hpp"
#include "store/collect_garbage.hpp"
#include "store/home.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {

namespace {

std::string list_of_removals(const std::vector<StoreEntry>& removed) {
    return format_table(transformed(removed, [](const StoreEntry& entry) {
        return Strings{std::string(to_string(entry.kind)),
                       digest_of_entry(entry.path).value_or(Digest()).brief(),
                       format_size(entry.size), format_time(entry.used, "last used %F")};
    }));
}

void warn_of_keepers(const std::vector<KeptRoom>& kept, Console& console) {
    const Strings shares = transformed(kept, [](const KeptRoom& each) {
        return fmt::format("{} ({})", each.keeper, format_size(each.size));
    });
    console.warn("the store stays above --max-size, since the rest is held by {}; see 'graft df'",
                 list_briefly(shares));
}

}  // namespace

ExitStatus gc_command(CommandLine& line, Console& console) {
    GarbagePolicy policy;
    bool removes_all = false;
    line.flag("--older-than AGE", "Remove what was last used this long ago (default: 14d)",
              into(policy.older_than, parse_age));
    line.flag(
        "--max-size SIZE", "Remove the least recently used, down to this size",
        [&](const std::string& text) { policy.max_size = text == "0" ? 0 : parse_size(text); });
    line.flag("--all", "Remove all that no tag or container needs", removes_all);
    line.flag("--dry-run", "Only list what would go", policy.dry_run);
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
    const Collection done = collect_garbage(policy, workspace);
    const std::uint64_t freed = size_of(done.removed);
    const std::uint64_t remaining = size_of(done.remaining);
    const std::vector<KeptRoom> kept = room_by_keeper(done.remaining, store.home());
    if (remaining > policy.max_size.value_or(remaining)) {
        warn_of_keepers(kept, console);
    }
    const Json json = {{"busy", contains(done.remaining, Keeper(), &StoreEntry::keeper)},
                       {"images", done.images},
                       {"entries", done.removed.size()},
                       {"freed", freed},
                       {"remaining", remaining},
                       {"held", kept}};
    console.result(
        json, fmt::format("{} {}, leaving {}\n",
                          policy.dry_run ? list_of_removals(done.removed) + "would free" : "freed",
                          format_size(freed), format_size(remaining)));
    return ExitStatus::Done;
}

}  // namespace graft
