#include "registry/layout_repository.hpp"

#include "registry/blob_directory.hpp"
#include "registry/media_type.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

constexpr const char* kRefName = "org.opencontainers.image.ref.name";

std::string tag_of(const Json& entry) {
    return optional_member<std::string>(member(entry, "annotations"), kRefName);
}

class LayoutRepository final : public Repository {
public:
    explicit LayoutRepository(const fs::path& directory)
        : directory_(directory), blobs_(directory, directory) {}

    [[nodiscard]] Place place() const override { return InLayout{directory_}; }

    void prove_writable() override {
        make_directories(directory_ / "blobs" / "sha256");
        replace_file(directory_ / "oci-layout", R"({"imageLayoutVersion":"1.0.0"})",
                     Durability::Synced);
    }

    std::optional<Manifest> find_manifest(const Selector& selector) override {
        if (selector.digest) {
            return blobs_.find_manifest(*selector.digest);
        }
        return with_index([&](const Json& index) -> std::optional<Manifest> {
            const Json& entries = member(index, "manifests");
            for (const Json& candidate : entries) {
                if (tag_of(candidate) == selector.tag_or_latest() ||
                    (selector.tag.empty() && entries.size() == 1)) {
                    const auto decode = [&] { return candidate.get<Descriptor>(); };
                    return blobs_.find_manifest(in_context(index_path().native(), decode).digest);
                }
            }
            return std::nullopt;
        });
    }

    void put_manifest(const Manifest& manifest, const std::string& tag) override {
        put_member(manifest);
        const FileLock lock(directory_, FileLock::Mode::Exclusive);
        with_index([&](Json index) {
            index["manifests"] = entries_with(member(index, "manifests"), manifest, tag);
            replace_file(index_path(), pretty_json(index), Durability::Synced);
        });
    }

    void put_member(const Manifest& manifest) override {
        blobs_.put(manifest);
        blobs_.sync(manifest);
    }

    bool has_blob(const Descriptor& blob) override { return blobs_.has(blob); }
    SourcePtr open_blob(const Descriptor& blob) override { return blobs_.open(blob); }
    std::optional<std::string> read_range(const Descriptor& blob, const Extent& extent) override {
        return blobs_.read_range(blob, extent);
    }
    void put_blob(const Descriptor& blob, const Opener& content) override {
        blobs_.put(blob.digest, *content());
    }

private:
    [[nodiscard]] fs::path index_path() const { return directory_ / "index.json"; }

    /// The index stays loose JSON, so that what other tools wrote in it is kept.
    template <typename Use>
    std::invoke_result_t<Use, Json> with_index(const Use& use) const {
        const auto text = read_file_if_present(index_path());
        if (!text) {
            return use(Json{{"schemaVersion", 2}, {"mediaType", media_type::kOciIndex}});
        }
        return decode_json(*text, index_path().native(), ErrorKind::BadInput, use);
    }

    /// An image is listed without a tag only while no tag names it.
    static Json entries_with(const Json& old_entries, const Manifest& manifest,
                             const std::string& tag) {
        Json entries = Json::array();
        for (const Json& entry : old_entries) {
            const bool same_image = member(entry, "digest") == manifest.digest().str();
            if (same_image && tag.empty()) {
                return old_entries;
            }
            if (tag_of(entry).empty() ? !same_image : tag_of(entry) != tag) {
                entries.push_back(entry);
            }
        }
        Descriptor added = manifest.descriptor();
        if (!tag.empty()) {
            added.annotations[kRefName] = tag;
        }
        entries.push_back(added);
        return entries;
    }

    fs::path directory_;
    BlobDirectory blobs_;
};

}  // namespace

RepositoryPtr open_layout(const fs::path& directory) {
    return std::make_shared<LayoutRepository>(directory);
}

}  // namespace graft
