#include "publish/tags/tag_record.hpp"

#include <fmt/core.h>

#include "registry/media_type.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr const char* kRecordType = "application/vnd.graft.tag.v1+json";
constexpr const char* kRecordedImage = "graft.tag.image";
constexpr const char* kRecordedStart = "graft.tag.started-ms";

std::optional<TagRecord> record_in(std::string_view manifest) {
    const Json json = Json::parse(manifest, nullptr, false);
    const auto text = [&](const char* key) {
        const Json& value = member(member(json, "annotations"), key);
        return value.is_string() ? value.get<std::string>() : "";
    };
    const auto image = Digest::try_parse(text(kRecordedImage));
    const auto started = parse_unsigned(text(kRecordedStart));
    return image && started
               ? std::optional(
                     TagRecord{.image = *image, .started = static_cast<UnixMilliseconds>(*started)})
               : std::nullopt;
}

}  // namespace

TagRecordSlot::TagRecordSlot(const std::string& tag, RepositoryPtr repository, const Store& store)
    : repository_(std::move(repository)), tag_("sha256-" + Digest::of(tag).hex()) {
    if (!repository_->is_registry()) {
        file_ =
            directory_in(store) / Digest::of(fmt::format("{}:{}", repository_->name(), tag)).hex();
    }
}

std::optional<TagRecord> TagRecordSlot::read() const {
    if (!file_.empty()) {
        return record_in(read_file_if_present(file_).value_or(""));
    }
    const auto manifest = repository_->find_manifest({.tag = tag_});
    return manifest ? record_in(manifest->bytes()) : std::nullopt;
}

bool TagRecordSlot::write(const TagRecord& record, Reporter& reporter) const {
    Json json = {
        {"annotations",
         {{kRecordedImage, record.image}, {kRecordedStart, std::to_string(record.started)}}}};
    try {
        if (!file_.empty()) {
            replace_file(file_, compact_json(json), Durability::Synced);
            return true;
        }
        const Descriptor empty = repository_->put_bytes(media_type::kOciEmpty, "{}");
        json.update({{"schemaVersion", 2},
                     {"mediaType", media_type::kOciManifest},
                     {"artifactType", kRecordType},
                     {"config", empty},
                     {"layers", std::vector{empty}}});
        repository_->put_manifest(Manifest::parse(compact_json(json)), tag_);
        return true;
    } catch (const Error& error) {
        reporter.warn("cannot record when a tag was moved: {}", error.what());
        return false;
    }
}

fs::path TagRecordSlot::directory_in(const Store& store) {
    fs::path directory = store.home() / "floating";
    make_directories(directory);
    return directory;
}

}  // namespace graft
