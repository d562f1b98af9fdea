#include "store/file_cache.hpp"

#include <fmt/core.h>

#include "layers/codec/limits.hpp"
#include "layers/content/file_state.hpp"
#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::optional<Digest> read_digest(const fs::path& path) {
    return Digest::try_parse(trim(read_file_if_present(path).value_or("")));
}

}  // namespace

FileCache::FileCache(const Store& store, std::uint64_t least_kept)
    : directory_(store.home() / Store::kFiles),
      scratch_(store.scratch()),
      holds_(store.holds().get()),
      least_kept_(least_kept) {}

PinnedFile FileCache::pin(const fs::path& path) const {
    const FileState before = FileState::of(path);
    const InputFile file(path);
    const auto is_unchanged = [&] { return FileState::of(path).fingerprint == before.fingerprint; };

    const fs::path memory = directory_ / before.fingerprint.hex();
    if (const auto known = read_digest(memory); known && is_unchanged()) {
        Store::note_use(memory);
        return {.file = file, .digest = *known, .name = path.filename()};
    }
    const Digest digest = Digest::of(*file.open());
    if (file.size() >= kWorthKeeping && before.is_settled && is_unchanged()) {
        remember(before.fingerprint, digest);
    }
    return {.file = file, .digest = digest, .name = path.filename()};
}

fs::path FileCache::digest_memory(const fs::path& tree) const {
    return directory_ / Digest::of("tree " + fs::absolute(tree).lexically_normal().native()).hex();
}

Digest FileCache::digest_of(const Content& content) const {
    const Digest key = Digest::of("content " + content.identity());
    if (const auto known = read_digest(directory_ / key.hex())) {
        Store::note_use(directory_ / key.hex());
        return *known;
    }
    Digest digest = Digest::of(*content.open());
    remember(key, digest);
    return digest;
}

std::optional<PinnedFile> FileCache::find(const Digest& key, std::string name) const {
    const fs::path entry = holds_->hold(directory_ / key.hex());
    const auto digest = read_digest(entry / "digest");
    if (!digest || !path_exists(entry / "content")) {
        return std::nullopt;
    }
    PinnedFile found = pin(entry / "content");
    found.name = std::move(name);
    Store::note_use(entry);
    return found.digest == *digest ? std::optional(std::move(found)) : std::nullopt;
}

PinnedFile FileCache::receive(Source& content, std::string name, const std::optional<Digest>& key,
                              const std::function<void(const PinnedFile&)>& approve) const {
    const TempPath staged = TempPath::directory(scratch_);
    const fs::path path = staged.path() / "content";
    FileSink sink(path, 0600);
    std::uint64_t size = 0;
    CallbackSink limited([&](std::string_view bytes) {
        require_size_within(size += bytes.size(), kMaxContent, name);
        sink.write(bytes);
    });
    const Digest digest = Digest::of_copy(content, limited);
    PinnedFile file{.file = InputFile(path), .digest = digest, .name = std::move(name)};
    if (approve) {
        approve(file);
    }
    if (key && file.file.size() >= least_kept_) {
        write_file(staged.path() / "digest", digest.str() + "\n");
        remember(FileState::of(path).fingerprint, digest);
        forget(*key);
        std::error_code raced;
        fs::rename(staged.path(), holds_->hold(directory_ / key->hex()), raced);
    }
    return file;
}

void FileCache::forget(const Digest& key) const {
    remove_at_once(directory_ / key.hex(), scratch_);
}

void FileCache::remember(const Digest& state, const Digest& digest) const {
    make_directories(directory_);
    replace_file(directory_ / state.hex(), digest.str() + "\n", Durability::Cache);
}

}  // namespace graft
