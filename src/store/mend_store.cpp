#include "store/mend_store.hpp"

#include <fmt/core.h>

#include <functional>

#include "layers/index/compare_tree.hpp"
#include "store/home.hpp"
#include "support/error.hpp"
#include "support/os/leftovers.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

Error damage(std::string cause) {
    return {ErrorKind::Damaged, std::move(cause)};
}

/// An examined entry with no digest in its name is a temporary file.
Digest digest_in_name(const fs::path& entry) {
    if (const auto digest = digest_of_entry(entry)) {
        return *digest;
    }
    throw damage("it was never finished");
}

class Mender {
public:
    Mender(const Store& store, const TreeUsers& users, Reporter& reporter)
        : store_(&store), users_(&users), reporter_(&reporter) {}

    /// Trees are judged by indexes, and images by blobs, so those come first.
    [[nodiscard]] std::vector<StorePart> run() const {
        return {sift("blobs", {"blobs/sha256"},
                     [&](const fs::path& blob) { require_content(blob, digest_in_name(blob)); }),
                sift("indexes", {fmt::format("indexes/{}", kIndexFormat)},
                     [](const fs::path& index) {
                         LayerIndex::unpack(InputFile(index).open(), digest_in_name(index));
                     }),
                sift("seek indexes", {fmt::format("indexes/{}", kSeekIndexFormat)},
                     [&](const fs::path& directory) {
                         examine_seek_indexes(digest_in_name(directory));
                     }),
                sift("layer records", {"layers"},
                     [&](const fs::path& record) {
                         if (!store_->layers().find(digest_in_name(record))) {
                             throw damage("it is malformed");
                         }
                     }),
                sift("downloads", {Store::kFiles, Store::kFetched},
                     [&](const fs::path& entry) { examine_download(entry); }),
                examine_trees(),
                examine_images()};
    }

private:
    /// Removes each entry for which `examine` throws.
    StorePart sift(std::string name, const std::vector<fs::path>& directories,
                   const std::function<void(const fs::path&)>& examine) const {
        StorePart part{.name = std::move(name)};
        for (const fs::path& directory : directories) {
            for (const fs::path& entry : entries_of(directory)) {
                if (!digest_of_entry(entry) && !is_temporary(entry)) {
                    continue;  // graft did not write it
                }
                ++part.examined;
                try {
                    examine(store_->home() / entry);
                } catch (const Error& error) {
                    part.faults.push_back(discard(entry, error));
                }
            }
        }
        return part;
    }

    /// The results are relative to the store.
    [[nodiscard]] std::vector<fs::path> entries_of(const fs::path& directory) const {
        const fs::path path = store_->home() / directory;
        return transformed(fs::is_directory(path) ? list_directory(path) : Strings(),
                           [&](const std::string& name) { return directory / name; });
    }

    [[nodiscard]] StoreFault discard(const fs::path& entry, const Error& cause) const {
        if (cause.kind() == ErrorKind::Failed) {  // it could not be judged, or has to stay
            return {.what = fmt::format("{}: {}", entry.native(), cause.what()),
                    .remedy = cause.hint().empty()
                                  ? "fix that and run this again, or delete the path in GRAFT_HOME"
                                  : cause.hint()};
        }
        remove_at_once(store_->home() / entry, store_->scratch());
        return {.what = fmt::format("removed {}: {}", entry.native(), cause.what())};
    }

    void require_content(const fs::path& path, const Digest& digest) const {
        const InputFile file(path);
        if (Digest::of(*reporter_->track(file.open(), "verify " + digest.brief(), file.size())) !=
            digest) {
            throw damage("it does not match its digest");
        }
    }

    void examine_seek_indexes(const Digest& blob) const {
        const SeekCache& seeks = store_->seeks();
        for (const fs::path& file : paths_in(seeks.directory_of(blob))) {
            if (file != seeks.windows_of(blob)) {
                const SeekIndex index = SeekIndex::unpack(InputFile(file).open());
                if (file == seeks.path_of(blob, "")) {
                    require_content(seeks.windows_of(blob), index.windows);
                }
            }
        }
    }

    /// A partial download can be checked only once it is whole.
    void examine_download(const fs::path& entry) const {
        const Digest name = digest_in_name(entry);
        if (fs::is_directory(entry)) {
            require_content(entry / "content", Digest::parse(trim(read_file(entry / "digest"))));
        } else if (entry.parent_path() == store_->home() / Store::kFiles) {
            Digest::parse(trim(read_file(entry)));
        } else if (!entry.has_extension()) {
            require_content(entry, name);
        }
    }

    [[nodiscard]] StorePart examine_trees() const {
        const std::vector<fs::path> mappings = entries_of("trees");
        StorePart part =
            sift("unpacked layers", mappings, [&](const fs::path& tree) { examine_tree(tree); });
        for (const fs::path& mapping : mappings) {
            const fs::path path = store_->home() / mapping;
            if (fs::status(path).permissions() != fs::perms::owner_all) {
                fs::permissions(path, fs::perms::owner_all);
                part.faults.push_back(
                    {.what = fmt::format("closed {} to other users", mapping.native())});
            }
        }
        return part;
    }

    void examine_tree(const fs::path& tree) const {
        const Digest diff_id = digest_in_name(tree);

        const auto index = store_->indexes().find(diff_id, IndexCache::Origin::Read);
        const auto difference =
            index ? first_difference(*index, tree) : "it has no index to be checked by";
        // A stopped container's layer may be gone from its registry, so a mere doubt is not enough.
        if (difference && (index ? users_->running : users_->all).may_need(diff_id)) {
            throw Error(ErrorKind::Failed, *difference,
                        fmt::format("{} the containers that use it, and run this again",
                                    index ? "stop" : "commit or remove"));
        }
        if (difference) {
            throw damage(*difference);
        }
    }

    void require_whole(const CatalogEntry& entry) const {
        const auto manifest = store_->blobs().find_manifest(entry.digest);
        if (!manifest) {
            throw damage("its manifest is lost");
        }
        for (const Descriptor& blob : manifest->blobs()) {
            if (!store_->blobs().has(blob) && !entry.borrowed.contains(blob.digest)) {
                throw damage(fmt::format("its blob {} is lost", blob.digest.brief()));
            }
        }
    }

    [[nodiscard]] StorePart examine_images() const {
        StorePart part{.name = "images"};
        const auto examine = [&](const char* remedy, const std::function<void()>& check) {
            try {
                check();
            } catch (const Error& error) {
                part.faults.push_back({.what = error.what(), .remedy = remedy});
            }
        };
        std::vector<CatalogEntry> entries;
        examine("restore that file, or move it away to start with no names",
                [&] { entries = store_->catalog().entries(); });
        examine("save what you need of that container's directory, and delete it",
                [&] { append(entries, store_->images_of_containers()); });
        for (const CatalogEntry& entry : entries) {
            ++part.examined;
            const Selector selector{
                .tag = entry.tag,
                .digest = entry.tag.empty() ? std::optional(entry.digest) : std::nullopt};
            const std::string name = entry.name.familiar() + selector.suffix();
            examine("build or copy the image again, or remove it with 'graft rmi' or 'graft rm'",
                    [&] { in_context(name, [&] { require_whole(entry); }); });
        }
        return part;
    }

    const Store* store_;
    const TreeUsers* users_;
    Reporter* reporter_;
};

}  // namespace

std::vector<StorePart> mend_store(const Store& store, const TreeUsers& users, Reporter& reporter) {
    return Mender(store, users, reporter).run();
}

}  // namespace graft
