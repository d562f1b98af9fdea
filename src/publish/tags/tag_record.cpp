#include "publish/tags/tag_record.hpp"

#include <fmt/core.h>

#include "registry/media_type.hpp"
#include "resolve/build_record.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr const char* kRecordType = "application/vnd.graft.tag.v1+json";
constexpr const char* kRecordedImage = "graft.tag.image";
constexpr const char* kRecordedStart = "graft.tag.started-ms";

constexpr const char* kRecordedEarlier = "graft.tag.earlier";
constexpr const char* kRecordedBarred = "graft.tag.barred";

std::vector<Digest> digests_in(const std::string& text) {
    std::vector<Digest> digests;
    for (const std::string& word : split_fields(text)) {
        if (const auto digest = Digest::try_parse(word)) {
            digests.push_back(*digest);
        }
    }
    return digests;
}

std::optional<TagRecord> record_in(std::string_view manifest) {
    const Json json = Json::parse(manifest, nullptr, false);
    const auto text = [&](const char* key) {
        const Json& value = member(member(json, "annotations"), key);
        return value.is_string() ? value.get<std::string>() : "";
    };
    const auto image = Digest::try_parse(text(kRecordedImage));
    const auto started = parse_unsigned(text(kRecordedStart));
    return image && started
               ? std::optional(TagRecord{.image = *image,
                                         .started = static_cast<UnixMilliseconds>(*started),
                                         .earlier = digests_in(text(kRecordedEarlier)),
                                         .barred = digests_in(text(kRecordedBarred))})
               : std::nullopt;
}

}  // namespace

TagRecord TagRecord::after_move(const std::optional<Digest>& holder, const Digest& next,
                                UnixMilliseconds time) const {
    constexpr std::size_t kMostEarlier = 30;
    TagRecord moved{.image = next, .started = time, .earlier = earlier, .barred = barred};
    if (holder) {
        std::erase(moved.earlier, *holder);
        moved.earlier.insert(moved.earlier.begin(), *holder);
    }
    std::erase(moved.earlier, next);
    std::erase(moved.barred, next);
    moved.earlier.resize(std::min(moved.earlier.size(), kMostEarlier));
    return moved;
}

Digest digest_of_inputs(const Image& image) {
    const auto record = BuildRecord::find_in(image.config);
    return record ? Digest::of(record->recipe + record->lock.compact()) : image.digest();
}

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

void TagRecordSlot::write(const TagRecord& record) const {
    Json json = {{"annotations",
                  {{kRecordedImage, record.image},
                   {kRecordedStart, std::to_string(record.started)},
                   {kRecordedEarlier, join(transformed(record.earlier, &Digest::str), " ")},
                   {kRecordedBarred, join(transformed(record.barred, &Digest::str), " ")}}}};
    if (!file_.empty()) {
        replace_file(file_, compact_json(json), Durability::Synced);
        return;
    }
    const Descriptor empty = repository_->put_bytes(media_type::kOciEmpty, "{}");
    json.update({{"schemaVersion", 2},
                 {"mediaType", media_type::kOciManifest},
                 {"artifactType", kRecordType},
                 {"config", empty},
                 {"layers", std::vector{empty}}});
    repository_->put_manifest(Manifest::parse(compact_json(json)), tag_);
}

bool TagRecordSlot::try_write(const TagRecord& record, Reporter& reporter) const {
    try {
        write(record);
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
