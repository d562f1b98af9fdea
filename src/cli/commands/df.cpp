#include "cli/commands.hpp"
#include "cli/store_tables.hpp"
#include "runtime/sandbox.hpp"
#include "store/collect_garbage.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

struct KindRoom {
    std::size_t count = 0;
    std::uint64_t size = 0;
    std::uint64_t freeable = 0;
};

}  // namespace

ExitStatus df_command(CommandLine& line, Console& console) {
    line.parse();
    Sandbox::enter_for_deleting();  // which is also the right to read
    Workspace workspace(Store::default_home(), console);
    const Collection all =
        collect_garbage({.older_than = std::chrono::seconds(0), .dry_run = true}, workspace);
    const std::vector<StoreEntry> entries = concatenated(all.removed, all.remaining);
    std::map<EntryKind, KindRoom> kinds;
    for (const StoreEntry& entry : entries) {
        KindRoom& room = kinds[entry.kind];
        ++room.count;
        room.size += entry.size;
        room.freeable += entry.keeper ? 0 : entry.size;
    }
    const std::vector<KeptRoom> kept = room_by_keeper(all.remaining, workspace.store().home());
    Json json = {{"store", workspace.store().home()},
                 {"size", size_of(entries)},
                 {"freeable", size_of(all.removed)},
                 {"kinds", Json::array()},
                 {"held", kept}};
    Rows rows{{"KIND", "COUNT", "SIZE", "FREEABLE"}};
    for (const auto& [kind, room] : kinds) {
        json["kinds"].push_back({{"kind", to_string(kind)},
                                 {"count", room.count},
                                 {"size", room.size},
                                 {"freeable", room.freeable}});
        rows.push_back({std::string(to_string(kind)), std::to_string(room.count),
                        format_size(room.size), format_size(room.freeable)});
    }
    rows.push_back({"in all", std::to_string(entries.size()), format_size(size_of(entries)),
                    format_size(size_of(all.removed))});
    Rows keepers{{"HELD BY", "SIZE"}};
    for (const KeptRoom& each : kept) {
        keepers.push_back({each.keeper, format_size(each.size)});
    }
    console.result(json, format_table(rows) + (kept.empty() ? "" : "\n" + format_table(keepers)));
    return ExitStatus::Done;
}

}  // namespace graft
