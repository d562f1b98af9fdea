#include "checks/job_matrix.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/json.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::size_t kMostJobs = 256;

Json job_for(const Check& check, const std::string& architecture, const Suite& suite) {
    const std::string id = shortest_id(check, suite.checks);
    Json job = check.fields;
    job.update({{"check", check.name}, {"cell", id}, {"where", "cell=" + escape_glob(id)}});
    if (!architecture.empty()) {
        job["require_gpu"] = architecture;
    }
    return job;
}

/// Two values that `--where` takes for the same must make one job, or their cells would run twice.
std::string group_key(const Json& job) {
    const auto where = job.at("where").get<std::string>();
    const Cut parts = cut(where, "=");
    return is_one_of(parts.before, {"check", "cell"})
               ? where
               : fmt::format("{}={}", parts.before, canonical_value(parts.after));
}

/// A group has the fields that all its cells agree on.
void join_group(Json job, const std::string& field, Json& jobs) {
    const std::string id = job.at("cell");
    if (job.contains(field)) {
        job["where"] = field + "=" + escape_glob(job.at(field).get<CellField>().text);
    }
    const auto group = std::ranges::find_if(jobs, [&](const Json& each) {
        return group_key(each) == group_key(job) &&
               member(each, "require_gpu") == member(job, "require_gpu");
    });
    if (group == jobs.end()) {
        job["cells"] = Json::array({id});
        jobs.push_back(std::move(job));
        return;
    }
    std::erase_if(group->get_ref<Json::object_t&>(), [&](const auto& each) {
        return !is_one_of(each.first, {"cells", "where"}) && member(job, each.first) != each.second;
    });
    group->at("cells").push_back(id);
}

}  // namespace

Json job_matrix(const Suite& suite, const Selection& selection, const std::string& group_by) {
    const auto has_field = [&](const Check& check) { return check.fields.contains(group_by); };
    if (!group_by.empty() && group_by != "check" && std::ranges::none_of(suite.checks, has_field)) {
        throw Error::bad_input("--group-by: no cell has the field '{}'", group_by)
            .with_hint("name one of a matrix's fields, or 'check'");
    }
    Json jobs = Json::array();
    for (const Check& check : suite.checks) {
        for (const std::string& architecture :
             selection.selects(check) ? suite.architectures_for(check) : Strings()) {
            if (group_by.empty()) {
                jobs.push_back(job_for(check, architecture, suite));
            } else {
                join_group(job_for(check, architecture, suite), group_by, jobs);
            }
        }
    }
    if (jobs.size() > kMostJobs) {
        throw Error::bad_input("that makes {} jobs, and GitHub Actions runs {} at most",
                               jobs.size(), kMostJobs)
            .with_hint("put cells together with --group-by FIELD, or choose fewer with --where");
    }
    return {{"include", jobs}};
}

}  // namespace graft
