#include <cstdlib>

#include "checks/candidate.hpp"
#include "checks/cell/smoke_report.hpp"
#include "checks/shell/shell_script.hpp"
#include "containers/record.hpp"
#include "harness.hpp"
#include "recipe/checks/catalogue.hpp"
#include "registry/remote/credentials.hpp"
#include "report/formats/formats.hpp"
#include "report/history/history_file.hpp"
#include "report/output/output.hpp"
#include "report/report.hpp"
#include "store/catalog.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "triage/atom_matrix.hpp"

namespace graft::fuzz {
namespace {

void render(const Night& night, History history) {
    const Report report = Report::compare(night, history, {});
    report.record_in(history);
    report_as_markdown(report);
    report_as_html(report, history, ".");
    parse_json(report_as_json(report));
    parse_json(regressions_as_json(report));
}

}  // namespace

void documents(const std::string& input) {
    const fs::path file = as_file(input, "config.json");
    accepts([&] { static_cast<void>(Manifest::parse(input).member_for(Platform::host())); });
    accepts([&] {
        const ImageConfig config = ImageConfig::parse(input);
        accepts([&] { BuildRecord::find_in(config); });
        static_cast<void>(
            config.edited({.env = {{"A", "b"}}, .labels = {{"a", "b"}}, .ports = {"80/tcp"}})
                .extended({{}}, ""));
    });
    accepts([&] {
        const std::string lock = Lock::parse(input, "lock").pretty();
        require(Lock::parse(lock, "lock").pretty() == lock, "a lock is read as it was written");
    });
    accepts([&] { compact_json(Candidate::load(file)); });
    accepts([&] { static_cast<void>(ContainerRecord::parse(input, "record").str()); });
    accepts([&] { static_cast<void>(Catalog(file).entries()); });
    accepts([&] { Catalogue::parse(input, "catalogue", {}); });
    accepts([&] {
        for (const Pipeline& each : ShellScript::parse(input).pipelines) {
            require(each.whole.end <= input.size(), "a pipeline lies inside its text");
        }
    });
    if (!contains(input, "redHelpers") && !contains(input, "redsStore") &&
        !contains(input, '\\')) {  // they name programs
        setenv("DOCKER_CONFIG", file.parent_path().c_str(), 1);
        accepts([&] { find_credentials("registry.test"); });
    }
}

void reports(const std::string& input) {
    const fs::path file = as_file(input, input.starts_with('<') ? "night.xml" : "night.json");
    accepts([&] { render({}, load_history(file)); });
    accepts([&] {
        CheckResult result;
        judge_smoke_report(input, 1, result);
        gpus_in_smoke_report(result);
    });
    static const Catalogue kCatalogue = Catalogue::parse(
        R"([{"prefix": "m", "path": "org/m", "display": "m", "runner": "r"}])", "models", {});
    accepts([&] { atom_rerun_matrix(file, kCatalogue, 3, silence()); });
    const Night night = read_night({file}, {}, silence());
    render(night, {});
    render(night, history_of(night));
}

}  // namespace graft::fuzz
