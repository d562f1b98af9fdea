#include "store/caches.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {

IndexCache::IndexCache(const fs::path& directory, const Holds& holds)
    : directory_(directory / std::to_string(kIndexFormat)), holds_(&holds) {}

std::optional<LayerIndex> IndexCache::find(const Digest& diff_id) const {
    auto index = find(diff_id, Origin::Read);
    return index ? std::move(index) : find(diff_id, Origin::Shared);
}

std::optional<LayerIndex> IndexCache::find(const Digest& diff_id, Origin origin) const {
    try {
        return LayerIndex::unpack(InputFile(path_of(diff_id, origin)).open(), diff_id);
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::optional<Digest> IndexCache::digest_of(const Digest& diff_id) const {
    for (const Origin origin : {Origin::Read, Origin::Shared}) {
        try {
            const InputFile file(path_of(diff_id, origin));
            const Digest key = Digest::of(diff_id.hex() + Digest::of(*file.open()).hex());
            if (const std::scoped_lock lock(mutex_); digests_.contains(key)) {
                return digests_.at(key);
            }
            const Digest digest = LayerIndex::unpack(file.open(), diff_id).digest();
            const std::scoped_lock lock(mutex_);
            return digests_[key] = digest;
        } catch (const Error&) {
            // Ignored: the index is absent or damaged.
        }
    }
    return std::nullopt;
}

std::string IndexCache::packed(const Digest& diff_id) const {
    const bool is_shared =
        path_exists(path_of(diff_id, Origin::Shared)) && !find(diff_id, Origin::Read);
    return read_file_if_present(path_of(diff_id, is_shared ? Origin::Shared : Origin::Read))
        .value_or("");
}

Digest IndexCache::fingerprint(const std::vector<Layer>& layers) const {
    Sha256 hash;
    for (const Layer& layer : layers) {
        hash.write(packed(layer.diff_id));
    }
    return hash.finish();
}

void IndexCache::save(const PackedIndex& index, Origin origin) const {
    make_directories(directory_);
    replace_file(path_of(index.diff_id, origin), index.bytes, Durability::Cache);
    if (origin == Origin::Read) {
        remove_tree(path_of(index.diff_id, Origin::Shared));
    }
}

void IndexCache::remove(const Digest& diff_id) const {
    remove_tree(path_of(diff_id, Origin::Read));
    remove_tree(path_of(diff_id, Origin::Shared));
}

fs::path IndexCache::path_of(const Digest& diff_id, Origin origin) const {
    return holds_->hold(directory_ / (diff_id.hex() + (origin == Origin::Shared ? ".shared" : "")));
}

SeekCache::SeekCache(const fs::path& directory, fs::path staging, const Holds& holds)
    : directory_(directory / std::to_string(kSeekIndexFormat)),
      staging_(std::move(staging)),
      holds_(&holds) {}

std::optional<SeekIndex> SeekCache::find(const Layer& layer, const std::string& sharer) const {
    const Digest& blob = layer.blob.digest;
    try {
        SeekIndex index = SeekIndex::unpack(InputFile(path_of(blob, sharer)).open());
        if (index.blob == blob && index.blob_size() == layer.blob.size &&
            index.diff_id == layer.diff_id &&
            (!sharer.empty() || Digest::of(*InputFile(windows_of(blob)).open()) == index.windows)) {
            return index;
        }
    } catch (const Error&) {
        // Ignored: the index is absent or damaged.
    }
    return std::nullopt;
}

void SeekCache::save_own(const SeekIndex& index, const TempPath& windows) const {
    make_directories(directory_of(index.blob));
    windows.rename_to(windows_of(index.blob));
    save(index.blob, "", index.pack());
}

void SeekCache::save(const Digest& blob, const std::string& sharer, std::string_view packed) const {
    make_directories(directory_of(blob));
    AtomicFile file(staging_);
    file.write(packed);
    file.commit(path_of(blob, sharer), Durability::Cache);
}

fs::path SeekCache::path_of(const Digest& blob, const std::string& sharer) const {
    return directory_of(blob) / (sharer.empty() ? "own" : Digest::of(sharer).hex());
}

fs::path TreeCache::path_of(const Digest& diff_id, const TreeFormat& format) const {
    return holds_->hold(directory_ / format.id_mapping / diff_id.hex());
}

bool TreeCache::has(const Digest& diff_id, const TreeFormat& format) const {
    return path_exists(path_of(diff_id, format));
}

bool TreeCache::has_any(const Digest& diff_id) const {
    const auto has_it = [&](const std::string& ids) { return has(diff_id, {.id_mapping = ids}); };
    return std::ranges::any_of(list_directory_if_present(directory_), has_it);
}

void TreeCache::adopt(const TempPath& tree, const Digest& diff_id, const TreeFormat& format) const {
    const fs::path path = path_of(diff_id, format);
    make_directories(directory_);
    // Images hold setuid programs, which other users of the host must not reach.
    if (mkdir(path.parent_path().c_str(), 0700) < 0 && errno != EEXIST) {
        throw_system_error("create", path.parent_path().native());
    }
    try {
        tree.rename_to(path);
    } catch (const Error&) {
        if (!has(diff_id, format)) {
            throw;
        }
    }
}

std::optional<LayerCache::Made> LayerCache::find(const Digest& key) const {
    const std::string text = read_file_if_present(directory_ / key.hex()).value_or("");
    const Cut digests = cut(trim(text), " ");
    const auto blob = Digest::try_parse(digests.before);
    const auto diff_id = Digest::try_parse(digests.after);
    if (!blob || !diff_id) {
        return std::nullopt;
    }
    return Made{.blob = *blob, .diff_id = *diff_id};
}

void LayerCache::forget(const std::function<bool(const fs::path&)>& is_old) const {
    for (const std::string& name : list_directory_if_present(directory_)) {
        const auto key = Digest::try_parse("sha256:" + name);
        if (const auto made = key ? find(*key) : std::nullopt;
            made && made->blob != key && is_old(directory_ / name)) {  // a proof stays
            remove_tree(directory_ / name);
        }
    }
}

bool LayerCache::is_proven(const Made& layer) const {
    const auto known = find(layer.blob);
    return known && known->diff_id == layer.diff_id;
}

void LayerCache::save(const Digest& key, const Made& made) const {
    make_directories(directory_);
    replace_file(directory_ / key.hex(),
                 fmt::format("{} {}\n", made.blob.str(), made.diff_id.str()), Durability::Cache);
}

}  // namespace graft
