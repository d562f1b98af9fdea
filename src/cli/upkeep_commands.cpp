// The commands that look after this machine and its store.

#include <fmt/core.h>

#include <array>

#include "cli/inputs.hpp"
#include "containers/container.hpp"
#include "containers/doctor.hpp"
#include "runtime/idle_container.hpp"
#include "store/collect_garbage.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

GarbagePolicy garbage_policy_from(const Arguments& arguments) {
    GarbagePolicy policy{.dry_run = arguments.dry_run};
    if (!arguments.max_size.empty()) {
        policy.max_size = arguments.max_size == "0" ? 0 : in_context("--max-size", [&] {
            return parse_size(arguments.max_size);
        });
    }
    if (arguments.all) {
        policy.older_than = std::chrono::seconds(0);
    } else if (!arguments.older_than.empty() || !policy.max_size) {
        policy.older_than = age_from(arguments.older_than.empty() ? "14d" : arguments.older_than);
    }
    return policy;
}

}  // namespace

ExitStatus gc_command(const Arguments& arguments, Console& console) {
    const GarbagePolicy policy = garbage_policy_from(arguments);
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
    if (arguments.json) {
        console.result(pretty_json({{"busy", !done},
                                    {"images", images},
                                    {"entries", entries},
                                    {"freed", freed},
                                    {"remaining", remaining}}));
    } else if (done) {
        console.result(summary);
    }
    return ExitStatus::Done;
}

ExitStatus doctor_command(const Arguments& arguments, Console& console) {
    constexpr std::array kLevels{"ok", "limited", "mended", "broken"};
    Json list = Json::array();
    Rows rows;
    ExitStatus status = ExitStatus::Done;
    for (const auto& [topic, level, detail, remedy] :
         (arguments.store ? examine_store : examine_machine)(Store::default_home(), console)) {
        const char* verdict = kLevels.at(static_cast<std::size_t>(level));
        list.push_back(
            {{"topic", topic}, {"status", verdict}, {"detail", detail}, {"remedy", remedy}});
        rows.push_back({verdict, topic, detail});
        if (!remedy.empty()) {
            rows.push_back({"", "", "to mend it: " + remedy});
        }
        status = level == Diagnosis::Level::Broken ? ExitStatus::Failed : status;
    }
    console.result(arguments.json ? pretty_json(list) : format_table(rows));
    return status;
}

}  // namespace graft
