#include "checks/candidate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checks/fingerprint.hpp"
#include "support/json_fields.hpp"
#include "support/vectors.hpp"

namespace graft {

void for_each_field(Is<Candidate> auto& candidate, const auto& visit) {
    visit("digest", candidate.digest);
    visit("workdir", candidate.workdir);
    visit("tags", candidate.tags.fixed);
    visit("floating", candidate.tags.floating);
    visit("commits", candidate.tags.commits);
    visit.added("started_ms", candidate.tags.started);
    visit.added("record_tags", candidate.tags.is_recorded);
}

namespace {

constexpr int kStageFormat = 1;

Candidate decode(const Json& json) {
    if (member(json, "format") != kStageFormat || !json.contains("cells")) {
        throw Error::bad_input("it is not a stage of format {}", kStageFormat)
            .with_hint("name the stage.json of 'graft publish --stage'");
    }
    Candidate candidate{.destination = Location::parse(json.at("to").get<std::string>()).place,
                        .record = BuildRecord::read_from(json),
                        .suite = json.get<Suite>()};
    for (const auto& [diff_id, digest] :
         optional_member<std::map<std::string, Digest>>(json, "indexes")) {
        candidate.trusted_indexes[Digest::parse(diff_id)] = digest;
    }
    read_fields(json, candidate);
    std::ranges::for_each(candidate.tags.all(), require_valid_tag);
    return candidate;
}

}  // namespace

Strings PendingTags::all() const {
    return concatenated(fixed, floating);
}

PendingTags PendingTags::only_fixed() const {
    PendingTags tags = *this;
    tags.floating.clear();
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
        throw Error::failed(
            "the image was built from a shared index that does not fit the layer {}",
            layer->blob.digest.brief())
            .with_hint(
                "stage it again with --rebuild --no-share-index; 'graft index' replaces an image's shared indexes");
    }
}

void to_json(Json& json, const Candidate& candidate) {
    json = candidate.suite;
    write_fields(json, candidate);
    json.update({{"format", kStageFormat},
                 {"image", fmt::format("{}@{}", display_name(candidate.destination),
                                       candidate.digest.str())},
                 {"to", to_string(candidate.destination)},
                 {"fingerprint", fingerprint_suite(candidate.suite)}});
    for (const auto& [diff_id, digest] : candidate.trusted_indexes) {
        json["indexes"][diff_id.str()] = digest;
    }
    if (candidate.record) {
        candidate.record->write_to(json);
    }
}

std::string display_name(const Place& place) {
    const auto* local = std::get_if<InStore>(&place);
    return local != nullptr ? local->name.familiar() : to_string(place);
}

}  // namespace graft
