#include <fmt/core.h>

#include "publish/attest/attest.hpp"
#include "recipe/portable.hpp"
#include "resolve/build_record.hpp"
#include "resolve/source_labels.hpp"
#include "support/json.hpp"
#include "support/overloaded.hpp"
#include "support/text/strings.hpp"
#include "support/version.hpp"

namespace graft {
namespace {

Json sha256_of(const Digest& digest) {
    return {{"sha256", digest.hex()}};
}

/// A file from the building host has a digest, but no address.
Json resource(const std::string& name, std::string_view scheme, const std::string& address,
              const Json& digest) {
    Json json = {{"name", name}};
    if (!address.empty() && address != kLocalSource) {
        json["uri"] = std::string(scheme) + address;
    }
    if (!digest.is_null()) {
        json["digest"] = digest;
    }
    return json;
}

Json commit_resource(const std::string& name, const std::string& url, const std::string& commit) {
    // git's "user@host:path" is no URI.
    const Cut host = cut(url, ":");
    const std::string address = host.found && !host.after.starts_with("//")
                                    ? fmt::format("ssh://{}/{}", host.before, host.after)
                                    : url;
    return resource(name, "git+", address, {{"gitCommit", commit}});
}

Json pin_resource(const std::string& name, const Pin& pin) {
    return std::visit(Overloaded{[&](const LockedFile& file) {
                                     return resource(fmt::format("{} {}", name, file.name), "", "",
                                                     sha256_of(file.digest));
                                 },
                                 [&](const LockedUrl& url) {
                                     return resource(name, "", url.url,
                                                     url.digest ? sha256_of(*url.digest) : Json());
                                 },
                                 [&](const LockedTree& tree) {
                                     return resource(name, "", "",
                                                     {{"graftTree", tree.digest.hex()}});
                                 },
                                 [&](const LockedCommit& git) {
                                     Json json = commit_resource(name, git.url, git.commit);
                                     if (git.edits) {
                                         json["annotations"] = {{"uncommittedEdits", *git.edits}};
                                     }
                                     return json;
                                 }},
                      pin);
}

Json dependencies_of(const Lock& lock) {
    Json list = Json::array();
    const auto add_image = [&](const std::string& name, const LockedBase& image) {
        if (image.digest) {
            list.push_back(resource(name, "docker://", image.image, sha256_of(*image.digest)));
        }
    };
    add_image("base", lock.base);
    if (lock.dockerfile) {
        for (const LockedBase& image : lock.dockerfile->images) {
            add_image("dockerfile", image);
        }
        for (const Pin& pin : lock.dockerfile->sources) {
            list.push_back(pin_resource("dockerfile", pin));
        }
    }
    std::vector<SourceCommit> commits;
    add_input_commits(lock, commits);
    for (const SourceCommit& commit : commits) {
        list.push_back(commit_resource(commit.path, commit.url, commit.commit));
    }
    for (std::size_t i = 0; i < lock.steps.size(); ++i) {
        for (const Pin& pin : lock.steps[i].pins) {
            list.push_back(
                pin_resource(fmt::format("steps.{}.{}", i + 1, lock.steps[i].kind), pin));
        }
    }
    return list;
}

}  // namespace

Builder Builder::current() {
    const auto server = environment_variable("GITHUB_SERVER_URL");
    const auto workflow = environment_variable("GITHUB_WORKFLOW_REF");
    if (!server || !workflow) {
        return {};
    }
    const auto value = [](const char* name) { return environment_variable(name).value_or(""); };
    return {.id = fmt::format("{}/{}", *server, *workflow),
            .invocation = fmt::format("{}/{}/actions/runs/{}/attempts/{}", *server,
                                      value("GITHUB_REPOSITORY"), value("GITHUB_RUN_ID"),
                                      value("GITHUB_RUN_ATTEMPT"))};
}

std::string slsa_provenance(const std::string& name, const Image& image, const Builder& builder) {
    const BuildRecord record = BuildRecord::carried_by(image.config);
    Json parameters;
    record.write_to(parameters);
    Json run = {{"builder",
                 {{"id", builder.id},
                  {"version", {{"graft", own_version()}, {"graftCommit", own_commit()}}}}}};
    if (!builder.invocation.empty()) {
        run["metadata"] = {{"invocationId", builder.invocation}};
    }
    const Json definition = {{"buildType", "urn:graft:build:v1"},
                             {"externalParameters", parameters},
                             {"resolvedDependencies", dependencies_of(record.lock)}};
    return pretty_json(
        {{"_type", "https://in-toto.io/Statement/v1"},
         {"subject", Json::array({{{"name", name}, {"digest", sha256_of(image.digest())}}})},
         {"predicateType", kSlsaPredicateType},
         {"predicate", {{"buildDefinition", definition}, {"runDetails", run}}}});
}

}  // namespace graft
