#include "checks/candidate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checks/fingerprint.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

constexpr int kStageFormat = 1;

std::vector<std::string> tags_at(const Json& json, const char* key) {
    auto tags = json.at(key).get<std::vector<std::string>>();
    std::ranges::for_each(tags, require_valid_tag);
    return tags;
}

IndexDigests indexes_in(const Json& json) {
    IndexDigests indexes;
    for (const auto& [diff_id, digest] :
         optional_member<std::map<std::string, std::string>>(json, "indexes")) {
        indexes[Digest::parse(diff_id)] = Digest::parse(digest);
    }
    return indexes;
}

Candidate decode(const Json& json) {
    if (member(json, "format") != kStageFormat || !json.contains("cells")) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("it is not a stage of format {}", kStageFormat),
                    "name the stage.json of 'graft publish --stage'");
    }
    return {.destination = Location::parse(json.at("to").get<std::string>()).place,
            .digest = Digest::parse(json.at("digest").get<std::string>()),
            .workdir = json.at("workdir").get<std::string>(),
            .record = BuildRecord::read_from(json),
            .tags = {.fixed = tags_at(json, "tags"),
                     .floating = tags_at(json, "floating"),
                     .commits = json.at("commits").get<std::vector<SourceCommit>>(),
                     .started = optional_member<UnixMilliseconds>(json, "started_ms"),
                     .is_recorded = json.value("record_tags", true)},
            .suite = json.get<Suite>(),
            .trusted_indexes = indexes_in(json)};
}

}  // namespace

std::vector<std::string> PendingTags::all() const {
    std::vector<std::string> tags = fixed;
    tags.insert(tags.end(), floating.begin(), floating.end());
    return tags;
}

Candidate Candidate::load(const fs::path& file) {
    const std::string text = read_text_file(file);
    return in_context(file.native(),
                      [&] { return decode_json(text, "the stage", ErrorKind::BadInput, decode); });
}

bool Candidate::is_in(const fs::path& file) {
    return decode_json(read_text_file(file), file.native(), ErrorKind::BadInput,
                       [](const Json& json) { return json.contains("cells"); });
}

void Candidate::require_true_indexes(const Image& image, Workspace& workspace) const {
    if (const auto layer = find_false_index(trusted_indexes, image, workspace)) {
        throw Error(
            ErrorKind::Failed,
            fmt::format("the image was built from a shared index that does not fit the layer {}",
                        layer->blob.digest.brief()),
            "delete the repository's graft-index tags, and stage it again with --rebuild --no-share-index");
    }
}

void to_json(Json& json, const Candidate& stage) {
    json = stage.suite;
    json.update(
        {{"format", kStageFormat},
         {"image", fmt::format("{}@{}", display_name(stage.destination), stage.digest.str())},
         {"to", to_string(stage.destination)},
         {"digest", stage.digest.str()},
         {"workdir", stage.workdir},
         {"tags", stage.tags.fixed},
         {"floating", stage.tags.floating},
         {"commits", stage.tags.commits},
         {"started_ms", stage.tags.started},
         {"record_tags", stage.tags.is_recorded},
         {"fingerprint", fingerprint_suite(stage.suite).str()}});
    for (const auto& [diff_id, digest] : stage.trusted_indexes) {
        json["indexes"][diff_id.str()] = digest.str();
    }
    if (stage.record) {
        stage.record->write_to(json);
    }
}

std::string display_name(const Place& place) {
    const auto* local = std::get_if<InStore>(&place);
    return local != nullptr ? local->name.familiar() : to_string(place);
}

}  // namespace graft
