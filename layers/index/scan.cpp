#include "layers/index/scan.hpp"

#include <array>

#include "layers/archive/tar_reader.hpp"
#include "layers/codec/crc.hpp"
#include "layers/codec/limits.hpp"
#include "layers/content/spool.hpp"
#include "layers/files/merged_view.hpp"
#include "support/error.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr std::uint64_t kMaxKept = 256 * kMiB;

/// Whether an index should hold this file's content. Builds read such files to find users, the C
/// library, Python and its installed projects. Changing the choice needs a new `kIndexFormat`.
bool worth_keeping(const ImagePath& path, std::uint64_t size) {
    using namespace std::string_view_literals;
    constexpr std::array kSystemFiles{"/etc/passwd"sv, "/etc/group"sv, "/etc/os-release"sv,
                                      "/usr/lib/os-release"sv, "/var/lib/dpkg/status"sv};
    constexpr std::array kProjectFiles{"METADATA"sv,
                                       "RECORD"sv,
                                       "PKG-INFO"sv,
                                       "entry_points.txt"sv,
                                       "direct_url.json"sv,
                                       "top_level.txt"sv,
                                       "installed-files.txt"sv,
                                       "namespace_packages.txt"sv};

    const std::string_view name = path.name();
    const ImagePath parent = path.parent();
    const std::string_view directory = parent.name();
    if (size > 32 * kMiB) {
        return false;
    }
    if (directory.ends_with(".dist-info") || directory.ends_with(".egg-info") ||
        directory == "EGG-INFO") {
        return contains(kProjectFiles, name);
    }
    if (directory == "site-packages" || directory == "dist-packages") {
        return name.ends_with(".pth") || name.ends_with(".egg-link") || name.ends_with(".egg-info");
    }
    return name == "pyvenv.cfg" || (name == "patchlevel.h" && directory.starts_with("python")) ||
           contains(kSystemFiles, path.str());
}

ImagePath member_path(const std::string& name) {
    return ImagePath::parse("/" + name);
}

class HashedTar final : public ZeroCopySource {
public:
    HashedTar(Source& tar, CheckpointLog& log) : tar_(&tar), log_(&log) {}

    std::string_view lend(std::span<char> spare) override {
        const std::string_view bytes = tar_->lend(spare);
        log_->hash(bytes);
        return bytes;
    }

    Digest finish() {
        constexpr std::uint64_t kMaxPadding = 64 * kMiB;
        std::uint64_t size = 0;
        CallbackSink padding([&](std::string_view bytes) {
            require_size_within(size += bytes.size(), kMaxPadding,
                                "what follows the end of its tar");
        });
        copy_stream(*this, padding);  // it is part of the diff ID
        return log_->finish_hash();
    }

private:
    Source* tar_;
    CheckpointLog* log_;
};

class ChecksummedContent final : public ZeroCopySource {
public:
    explicit ChecksummedContent(Source& content) : content_(&content) {}

    std::string_view lend(std::span<char> spare) override {
        const std::string_view bytes = content_->lend(spare);
        crc_ = update_crc64(crc_, bytes);
        return bytes;
    }

    std::uint64_t finish() {
        drain(*this);
        return crc_;
    }

private:
    Source* content_;
    std::uint64_t crc_ = 0;
};

/// Applies a tar's members, in order, to the tree and to the disk.
class Scanner : NonMovable {
public:
    Scanner(const fs::path& scratch, Unpacker* unpacker) : unpacker_(unpacker), spool_(scratch) {}

    void add(TarMember member, Source& content) {
        const std::uint32_t position = next_position_++;
        const ImagePath spelled = member_path(member.name);
        if (spelled.is_root()) {
            return;  // a container's root has its own owner and mode
        }
        enter(spelled.parent());
        std::string_view name = spelled.name();
        Entry& entry = member.entry;
        // A layer must not speak to overlayfs directly.
        std::erase_if(entry.xattrs, [](const auto& xattr) {
            return xattr.first.starts_with("trusted.") || xattr.first.starts_with("user.overlay.");
        });
        const bool is_null_device = entry.type == EntryType::CharacterDevice &&
                                    entry.device_major == 0 && entry.device_minor == 0;
        if (name == kOpaqueMarker) {
            make_opaque(directory_.id);
        } else if (consume_prefix(name, kWhiteoutPrefix) || is_null_device) {
            add_whiteout(name);
        } else if (entry.type == EntryType::HardLink) {
            add_hard_link(name, member_path(entry.link_target));
        } else if (entry.is_directory()) {
            add_directory(name, std::move(entry));
        } else {
            add_file(name, entry, position, content);
        }
    }

    PackedIndex finish(const Digest& diff_id) {
        if (unpacker_ != nullptr) {
            // Directories come last, because making a file in one changes its time.
            tree_.walk([&](const ImagePath& path, NodeId node) {
                if (const Entry entry = tree_.entry(node); entry.is_directory()) {
                    unpacker_->finish_directory(path, entry);
                }
            });
        }
        return PackedIndex::of(diff_id, tree_, kept_);
    }

private:
    struct Directory {
        ImagePath path;
        NodeId id = 0;
    };

    /// Makes `spelled` the directory that members go into, creating what the tar left out.
    void enter(const ImagePath& spelled) {
        if (spelled == directory_.path) {
            return;
        }
        const ImagePath resolved = view_.resolve(spelled);
        directory_ = {.id = tree_.root()};
        for (const std::string_view name : resolved.parts()) {
            const auto existing = tree_.child(directory_.id, name);
            if (existing && !tree_.entry(*existing).is_directory()) {
                throw Error::damaged("{} is not a directory", (directory_.path / name).str());
            }
            directory_.id = existing ? *existing : add_directory(name, Entry::directory({}));
            directory_.path = directory_.path / name;
        }
    }

    NodeId put(std::string_view name, Entry entry, std::uint32_t position = 0) {
        // This counts the parents that the tar leaves out too.
        require_count_within(++files_, kMaxFiles, "files");
        if (unpacker_ != nullptr && tree_.child(directory_.id, name)) {
            unpacker_->remove(directory_.path / name);
        }
        return tree_.put(directory_.id, name, std::move(entry), position);
    }

    NodeId add_directory(std::string_view name, Entry entry) {
        if (const auto id = tree_.child(directory_.id, name);
            id && tree_.entry(*id).is_directory()) {
            entry.opaque = tree_.entry(*id).opaque;
            tree_.set_entry(*id, std::move(entry));
            return *id;
        }
        const NodeId id = put(name, std::move(entry));
        if (unpacker_ != nullptr) {
            unpacker_->make_directory(directory_.path / name);
        }
        return id;
    }

    void make_opaque(NodeId id) {
        Entry entry = tree_.entry(id);
        entry.opaque = id != tree_.root();  // overlayfs ignores it on a layer's root
        tree_.set_entry(id, std::move(entry));
    }

    void add_whiteout(std::string_view name) {
        if (name.empty() || name == "." || name == "..") {
            throw Error::damaged("it is a whiteout for nothing");
        }
        // A whiteout acts on lower layers only, so what this layer has already put there stays.
        if (const auto existing = tree_.child(directory_.id, name)) {
            if (tree_.entry(*existing).is_directory()) {
                make_opaque(*existing);
            }
            return;
        }
        StringSource nothing("");
        add_file(name, {.type = EntryType::Whiteout}, 0, nothing);
    }

    void add_hard_link(std::string_view name, const ImagePath& spelled_target) {
        const ImagePath path = directory_.path / name;
        const ImagePath target = view_.resolve_parent(spelled_target);
        const auto id = tree_.find(target);
        if (!id || !view_.lstat(target) || view_.is_real_directory(target) ||
            target.is_below(path)) {
            throw Error::damaged("it is a hard link to {}, which is not a file of this layer",
                                 spelled_target.str());
        }
        if (target != path) {
            put(name, tree_.entry(*id), tree_.content_of(*id));
            if (unpacker_ != nullptr) {
                unpacker_->make_hard_link(path, target);
            }
        }
    }

    void add_file(std::string_view name, const Entry& entry, std::uint32_t position,
                  Source& content) {
        const ImagePath path = directory_.path / name;
        put(name, entry, position);
        const bool keep =
            entry.size > 0 && entry.size <= room_to_keep_ && worth_keeping(path, entry.size);
        if (keep) {
            room_to_keep_ -= entry.size;
            kept_[position] = spool_.add(content);
        }
        if (unpacker_ != nullptr) {
            const SourcePtr kept = keep ? kept_[position].open() : nullptr;
            unpacker_->make_file(path, entry, kept ? *kept : content);
        }
    }

    Unpacker* unpacker_;
    Spool spool_;
    KeptFiles kept_;
    LayerTree tree_{nullptr};  // the scanner follows links, and reads no file
    MergedView view_ = MergedView().with(tree_);
    Directory directory_{.id = tree_.root()};
    std::uint32_t next_position_ = 0;
    std::uint64_t files_ = 0;
    /// What does not fit is read from the layer when it is needed.
    std::uint64_t room_to_keep_ = kMaxKept;
};

}  // namespace

ScannedLayer scan_layer(Source& tar, CheckpointLog& log, const fs::path& scratch,
                        Unpacker* unpacker) {
    HashedTar hashed(tar, log);
    Scanner scanner(scratch, unpacker);
    TarReader reader(hashed);
    SeekIndex seek;
    while (auto member = reader.next()) {
        const std::string name = member->name;
        seek.has_sparse_files = seek.has_sparse_files || !member->offset;
        const Extent extent = member->offset && member->entry.size > 0
                                  ? Extent{.offset = *member->offset, .size = member->entry.size}
                                  : Extent();
        in_context(std::string_view(name).substr(0, kKiB), [&] {
            ChecksummedContent content(reader);
            scanner.add(*std::move(member), content);
            seek.members.push_back({.extent = extent, .crc64 = content.finish()});
        });
    }
    PackedIndex index = scanner.finish(hashed.finish());
    seek.diff_id = index.diff_id;
    seek.table = index.digest;
    return {.index = std::move(index), .seek = std::move(seek)};
}

}  // namespace graft
