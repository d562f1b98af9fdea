#include "resolve/inputs/ci_workflow.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "resolve/inputs/inputs.hpp"
#include "support/text/encoding.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"
#include "support/text/value.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::string plain(const Value& value) {
    return std::string(trim(value.raw_text()));
}

bool has_expression(std::string_view text) {
    return contains(text, "${{");
}

bool is_turned_off(const Fields& job) {
    std::string_view condition = trim(job["if"].raw_text());
    if (consume_prefix(condition, "${{") && consume_suffix(condition, "}}")) {
        condition = trim(condition);
    }
    return to_lower(trim(cut(condition, "&&").before)) == "false" && !contains(condition, "||");
}

/// `_linux-build.yml` has had variants, such as `_linux-build-label.yml`.
bool is_linux_build(std::string_view uses) {
    return glob_matches("**/.github/workflows/_linux-build*.y*ml", cut(uses, "@").before);
}

std::optional<RocmBuild> rocm_build(const std::string& id, const Fields& job) {
    const Fields with = job["with"].any_fields();
    const std::string name = plain(job["name"]);
    const std::string environment = plain(with["build-environment"]);
    const std::string image = plain(with["docker-image-name"]);
    // An expression may hide the word, and such a job is better refused than overlooked.
    const std::string evidence =
        has_expression(environment) ? environment + id + name + image : environment;
    if (!contains(to_lower(evidence), "rocm")) {
        return std::nullopt;
    }
    const bool split = to_lower(plain(with["use_split_build"])) == "true";
    return RocmBuild{.job_id = id,
                     .name = name.empty() ? id : name,
                     .environment = environment,
                     .image = image,
                     .artifact = environment + (split ? "-experimental-split-build" : ""),
                     .bucket = plain(with["s3-bucket"])};
}

bool can_be_called(const Value& triggers) {
    constexpr std::string_view kTrigger = "workflow_call";
    if (triggers.is_map()) {
        return triggers.any_fields().find(kTrigger).has_value();
    }
    return std::ranges::any_of(triggers.items(),
                               [&](const Value& item) { return item.raw_text() == kTrigger; });
}

CiTest test_of(const std::string& id, const Fields& job) {
    CiTest test{.name = plain(job["name"]),
                .selection = plain(job["with"].any_fields()["tests-to-include"]),
                .exclusion = plain(job["with"].any_fields()["tests-to-exclude"])};
    test.name = test.name.empty() ? id : test.name;
    test.needs = transformed(job["needs"].items(), plain);
    return test;
}

CiWorkflow read_workflow(GitHubRepository& repository, const std::string& path,
                         const std::string& commit) {
    const std::string name = fmt::format("{} at {}", path, short_commit(commit));
    try {
        return CiWorkflow::parse(repository.file(path, commit), name);
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::BadInput) {
            throw Error(ErrorKind::NotFound, error.what(),
                        "the workflow is broken there; choose another commit");
        }
        if (error.kind() != ErrorKind::NotFound) {
            throw;
        }
        throw Error::not_found("{} has no {}: {}", repository.name(), name, error.what())
            .with_hint(
                "workflows get renamed; look in .github/workflows at that commit, and set 'workflow'");
    }
}

std::string listed(const std::vector<RocmBuild>& builds) {
    const Strings lines = transformed(builds, [](const RocmBuild& build) {
        return fmt::format("{} (job {})", build.environment, build.job_id);
    });
    return join(lines, ", ");
}

void require_literal(const RocmBuild& build) {
    for (const auto& [key, value] :
         {std::pair("build-environment", build.environment),
          std::pair("docker-image-name", build.image), std::pair("s3-bucket", build.bucket)}) {
        if (has_expression(value)) {
            throw Error::bad_input(
                "the job {} has an expression in its {}, which only GitHub can work out: {}",
                build.job_id, key, value)
                .with_hint(
                    "choose another 'workflow' or 'job', or name the image and the bundle in a recipe of your own");
        }
    }
    if (build.image.empty()) {
        throw Error::bad_input("the job {} has no docker-image-name", build.job_id)
            .with_hint("choose another 'workflow' or 'job'");
    }
}

}  // namespace

Reference RocmBuild::image_in(const RepositoryName& images, const std::string& docker_tree) const {
    if (contains(image, '/')) {  // a whole name, which CI uses as it is
        return Reference::parse(image);
    }
    std::string_view stem = image;
    consume_prefix(stem, "ci-image:");
    const std::string tag = fmt::format("{}-{}", stem, docker_tree);
    require_valid_tag(tag);
    return {.repository = images, .selector = {.tag = tag}};
}

bool RocmBuild::is_api_job(std::string_view api_name) const {
    const Cut last = cut_last(api_name, " / ");
    if (!last.found || !last.after.starts_with("build")) {  // "build-osdc" on container runners
        return false;
    }
    // The job that calls this workflow, if there is one, comes before that.
    const Cut caller = cut_last(last.before, " / ");
    const std::string_view own = caller.found ? caller.after : last.before;
    if (!has_expression(name)) {
        return own == name || last.before == name || own.starts_with(name + " (");  // in a matrix
    }
    return own.starts_with(cut(name, "${{").before) && own.ends_with(cut_last(name, "}}").after);
}

CiWorkflow CiWorkflow::parse(std::string_view text, const std::string& file) {
    const Scope scope{.file = file};
    const YamlNode document = parse_yaml(decode_text_file(text), file);
    const Fields top = Value(document, "the workflow", scope).any_fields();
    CiWorkflow workflow{.is_reusable = can_be_called(top["on"])};
    for (const Value& entry : top["jobs"].entries()) {
        const Fields job = entry.any_fields();
        const std::string uses = plain(job["uses"]);
        if (is_turned_off(job)) {
            continue;
        }
        if (glob_matches("./.github/workflows/[!_]*", uses)) {
            workflow.calls.push_back(uses.substr(2));
        } else if (contains(uses, "-test")) {
            workflow.tests.push_back(test_of(entry.key(), job));
        } else if (const auto build =
                       is_linux_build(uses) ? rocm_build(entry.key(), job) : std::nullopt) {
            workflow.builds.push_back(*build);
        }
    }
    return workflow;
}

CiWorkflow CiWorkflow::fetch(GitHubRepository& repository, const std::string& path,
                             const std::string& commit) {
    CiWorkflow workflow = read_workflow(repository, path, commit);
    for (const std::string& each : workflow.builds.empty() ? workflow.calls : Strings()) {
        const CiWorkflow called = read_workflow(repository, each, commit);
        append(workflow.builds, called.builds);
        append(workflow.tests, called.tests);
    }
    return workflow;
}

std::vector<RocmBuild> choose_build(const std::vector<RocmBuild>& builds, const std::string& job) {
    if (builds.empty()) {
        throw Error::not_found(
            "it has no ROCm build: no active job uses _linux-build.yml with 'rocm' in its build-environment")
            .with_hint("choose another 'workflow', such as trunk.yml or rocm-mi300.yml");
    }
    std::vector<RocmBuild> chosen;
    for (const auto field : {&RocmBuild::environment, &RocmBuild::job_id}) {
        if (chosen.empty()) {
            chosen = filtered(builds, [&](const RocmBuild& build) {
                return job.empty() || glob_matches(job, build.*field);
            });
        }
    }
    if (chosen.empty()) {
        throw Error::not_found("none of its ROCm builds matches '{}'", job)
            .with_hint("set 'job' to one of " + listed(builds));
    }
    const auto product = [](const RocmBuild& build) {
        return std::tie(build.artifact, build.image, build.bucket);
    };
    if (std::ranges::adjacent_find(chosen, std::not_equal_to(), product) != chosen.end()) {
        throw Error(ErrorKind::BadInput, "it has several ROCm builds: " + listed(chosen),
                    "set 'job' to the environment or the id of one, as in --set job=" +
                        chosen.front().job_id);
    }
    require_literal(chosen.front());
    return chosen;
}

}  // namespace graft
