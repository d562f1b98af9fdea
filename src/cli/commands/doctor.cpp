#include "containers/doctor.hpp"

#include <array>

#include "cli/commands.hpp"
#include "store/store.hpp"
#include "support/json.hpp"

namespace graft {

ExitStatus doctor_command(CommandLine& line, Console& console) {
    bool examines_store = false;
    line.flag("--store", "Verify the store, and fix what can be made again", examines_store);
    line.parse();
    constexpr std::array kLevels{"ok", "limited", "mended", "broken"};
    Json list = Json::array();
    Rows rows;
    ExitStatus status = ExitStatus::Done;
    for (const auto& [topic, level, detail, remedy] :
         (examines_store ? examine_store : examine_machine)(Store::default_home(), console)) {
        const char* verdict = kLevels.at(static_cast<std::size_t>(level));
        list.push_back(
            {{"topic", topic}, {"status", verdict}, {"detail", detail}, {"remedy", remedy}});
        rows.push_back({level == Diagnosis::Level::Mended ? "fixed" : verdict, topic, detail});
        if (!remedy.empty()) {
            rows.push_back({"", "", "to fix it: " + remedy});
        }
        status = level == Diagnosis::Level::Broken ? ExitStatus::Failed : status;
    }
    console.result(list, format_table(rows));
    return status;
}

}  // namespace graft
