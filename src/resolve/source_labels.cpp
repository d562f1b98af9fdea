#include "resolve/source_labels.hpp"

#include "recipe/portable.hpp"
#include "support/json_fields.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr const char* kBaseName = "org.opencontainers.image.base.name";
constexpr const char* kBaseDigest = "org.opencontainers.image.base.digest";
constexpr const char* kRevision = "org.opencontainers.image.revision";
constexpr const char* kSource = "org.opencontainers.image.source";
/// A JSON list, since OCI's own labels have room for one commit only.
constexpr const char* kCommits = "graft.commits";

}  // namespace

void for_each_field(Is<SourceCommit> auto& commit, const auto& visit) {
    visit("path", commit.path);
    visit("url", commit.url);
    visit("commit", commit.commit);
    visit("time", commit.time);
}

GRAFT_JSON_BY_FIELDS(SourceCommit)

std::vector<SourceCommit> labelled_commits(const ImageConfig& config) {
    const Annotations& labels = config.settings().labels;
    const auto decode = [](const Json& list) { return list.get<std::vector<SourceCommit>>(); };
    try {
        return decode_json(labels.contains(kCommits) ? labels.at(kCommits) : "[]", kCommits,
                           ErrorKind::Damaged, decode);
    } catch (const Error&) {
        return {};  // another tool wrote the label
    }
}

std::optional<Location> labelled_base_location(const ImageConfig& config) {
    const auto digest = labelled_base(config);
    const Annotations& labels = config.settings().labels;
    return digest ? std::optional(Location{
                        .place = Location::parse(labels.contains(kBaseName) ? labels.at(kBaseName)
                                                                            : "local:base")
                                     .place,
                        .selector = {.digest = digest}})
                  : std::nullopt;
}

std::optional<Digest> labelled_base(const ImageConfig& config) {
    const Annotations& labels = config.settings().labels;
    return labels.contains(kBaseDigest) ? Digest::try_parse(labels.at(kBaseDigest)) : std::nullopt;
}

void add_input_commits(const Lock& lock, std::vector<SourceCommit>& commits) {
    for (const auto& [name, input] : lock.inputs) {
        InputFields fields = input.fields;
        const auto time = parse_rfc3339(fields["committed"]);
        if (time && !contains(commits, fields["commit"], &SourceCommit::commit)) {
            commits.push_back({.path = "inputs." + name,
                               .url = fields["url"] == kLocalSource ? "" : fields["url"],
                               .commit = fields["commit"],
                               .time = *time});
        }
    }
}

SourceCommit main_commit(const Lock& lock) {
    for (const LockedStep& step : lock.steps) {
        for (const Pin& pin : step.pins) {
            if (const auto* git = std::get_if<LockedCommit>(&pin)) {
                return {.url = git->url == kLocalSource ? "" : git->url, .commit = git->commit};
            }
        }
    }
    std::vector<SourceCommit> commits;
    add_input_commits(lock, commits);
    return commits.empty()
               ? SourceCommit()
               : SourceCommit{.url = commits.front().url, .commit = commits.front().commit};
}

ConfigEdit source_labels(const std::optional<Location>& base_location, const Image& base,
                         const std::vector<SourceCommit>& commits) {
    ConfigEdit edit;
    edit.labels[kBaseName] = public_name(base_location);
    edit.labels[kBaseDigest] = base_location ? std::optional(base.digest().str()) : std::nullopt;
    if (commits.empty()) {
        return edit;
    }
    const SourceCommit& first = commits.front();
    edit.labels[kRevision] = first.commit;
    edit.labels[kSource] = first.url.empty() ? std::nullopt : std::optional(first.url);

    std::vector<SourceCommit> all = labelled_commits(base.config);
    for (const SourceCommit& commit : commits) {
        std::erase_if(all, [&](const SourceCommit& old) { return old.path == commit.path; });
        all.push_back(commit);
    }
    edit.labels[kCommits] = compact_json(all);
    return edit;
}

}  // namespace graft
