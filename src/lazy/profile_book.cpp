#include "lazy/profile_book.hpp"

#include "layers/codec/zstd.hpp"
#include "registry/media_type.hpp"
#include "store/shared_indexes.hpp"
#include "support/json_fields.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {

void for_each_field(Is<CheckProfile> auto& profile, const auto& visit) {
    visit("reads", profile.reads);
    visit("long", profile.is_long);
    visit("timed", profile.is_timed);
}

void for_each_field(Is<ProfileBook::Contents> auto& contents, const auto& visit) {
    visit("checks", contents.checks);
    visit.if_set("unshared", contents.unshared);
    visit.if_set("shared", contents.shared);
}

namespace {

using Contents = ProfileBook::Contents;

constexpr std::string_view kBookType = "application/vnd.graft.index.profiles.v1+zstd";
constexpr std::size_t kMaxBookSize = 32 * kMiB;

std::string pack_book(const Contents& contents) {
    const std::string text = compact_json(contents);
    return compress_zstd([&](Sink& sink) { sink.write(text); });
}

Contents unpack_book(SourcePtr packed) {
    const std::string text =
        read_all(*decompress_zstd(std::make_unique<InputBuffer>(std::move(packed))), kMaxBookSize);
    return decode_json(text, "the access profiles", ErrorKind::Damaged,
                       [](const Json& json) { return json.get<Contents>(); });
}

/// Images of different repositories have different books, even if their indexes are in one.
fs::path book_file_for(const Image& image, Workspace& workspace) {
    const Strings names =
        transformed(workspace.lazy().trusted_for(image.layers), &Repository::name);
    return workspace.store().home() / Store::kProfiles / Digest::of(join(names, " ")).hex();
}

Contents load_book(const fs::path& file) {
    try {
        Store::note_use(file);
        return unpack_book(InputFile(file).open());
    } catch (const Error&) {
        return {};  // the book is absent or damaged
    }
}

void save_book(const Contents& contents, const fs::path& file) {
    try {
        make_directories(file.parent_path());
        replace_file(file, pack_book(contents), Durability::Cache);
    } catch (const Error&) {
        // Ignored: the next run only starts more slowly.
    }
}

/// Returns whether the repository has a book. Docker Hub counts no pull unless that has changed.
bool take_shared_book(Repository& repository, Contents& contents) {
    const auto digest = repository.resolve_tag(kProfilesTag);
    if (digest && digest != contents.shared) {
        const Manifest manifest = repository.manifest({.digest = digest});
        for (const Descriptor& blob : manifest.layers()) {
            for (auto& [check, profile] : unpack_book(repository.open_blob(blob)).checks) {
                if (!contents.unshared.contains(check)) {
                    contents.checks[check] = std::move(profile);
                }
            }
        }
        contents.shared = digest;
    }
    return digest.has_value();
}

}  // namespace

ProfileBook::ProfileBook(const Image& image, Workspace& workspace)
    : file_(book_file_for(image, workspace)), contents_(load_book(file_)) {
    const auto is_on_host = [&store = workspace.store()](const Layer& layer) {
        return store.blobs().has(layer.blob) || store.trees().has_any(layer.diff_id);
    };
    if (std::ranges::all_of(image.layers, is_on_host)) {
        return;  // such an image must start offline too
    }
    try {
        for (const RepositoryPtr& repository : workspace.lazy().trusted_for(image.layers)) {
            if (take_shared_book(*repository, contents_)) {
                save_book(contents_, file_);
                break;
            }
        }
    } catch (const Error& error) {
        workspace.reporter().note("going on without the shared access profiles: {}", error.what());
    }
}

std::optional<CheckProfile> ProfileBook::find(const std::string& check) const {
    const std::scoped_lock lock(mutex_);
    const auto found = contents_.checks.find(check);
    return found == contents_.checks.end() ? std::nullopt : std::optional(found->second);
}

AccessProfile ProfileBook::all() const {
    const std::scoped_lock lock(mutex_);
    AccessProfile reads;
    for (const auto& [check, profile] : contents_.checks) {
        append(reads, profile.reads);
    }
    return merged(reads, {});
}

void ProfileBook::record(const std::string& check, const CheckProfile& profile) {
    if (find(check) != profile) {
        const std::scoped_lock lock(mutex_);
        contents_.checks[check] = profile;
        contents_.unshared.insert(check);
        save_book(contents_, file_);
    }
}

void share_profiles(const Image& image, Workspace& workspace) {
    const fs::path file = book_file_for(image, workspace);
    Contents contents = load_book(file);
    if (contents.unshared.empty()) {
        return;
    }
    try {
        for (const RepositoryPtr& repository : workspace.lazy().trusted_for(image.layers)) {
            if (has_shared_indexes(image.digest(), *repository)) {
                // The rest of this book may be another repository's, and this one's may have grown.
                std::erase_if(contents.checks, [&](const auto& each) {
                    return !contents.unshared.contains(each.first);
                });
                contents.shared.reset();
                take_shared_book(*repository, contents);
                const Manifest manifest = Manifest::make(
                    media_type::kOciManifest, repository->put_bytes(kIndexConfigType, "{}"),
                    {repository->put_bytes(kBookType, pack_book({.checks = contents.checks}))});
                repository->put_manifest(manifest, kProfilesTag);
                save_book({.checks = contents.checks, .shared = manifest.digest()}, file);
                return;
            }
        }
    } catch (const Error& error) {
        workspace.reporter().note("the access profiles stay in this store: {}", error.what());
    }
}

}  // namespace graft
