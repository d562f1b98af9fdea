#include "layers/content/host_contents.hpp"

#include "layers/content/digest_memory.hpp"
#include "support/digest.hpp"
#include "support/text/encoding.hpp"
#include "support/threads/tasks.hpp"

namespace graft {

Content HostContents::add(const fs::path& file, std::uint64_t size) {
    std::string_view name = file.native();
    const std::string_view directory = take_front(name, name.rfind('/') + 1);
    const bool is_as_last = !files_.empty() && files_.back().directory == directory;
    files_.push_back(
        {.directory = is_as_last ? files_.back().directory : names_.keep(directory).data(),
         .name = names_.keep(name).data()});
    size_ += size;
    return {.size = size, .origin = shared_from_this(), .key = files_.size() - 1};
}

void HostContents::hash_all(const fs::path& memory_file) {
    constexpr std::uint64_t kWorthRemembering = 16 * kMiB;
    std::optional<DigestMemory> memory;
    if (!memory_file.empty() && size_ >= kWorthRemembering) {
        memory.emplace(memory_file);
    }
    parallel_for(files_.size(), cpu_count(), [&](std::size_t i) {
        File& file = files_[i];
        const Digest digest =
            memory ? memory->digest_of(file.path()) : Digest::of(*InputFile(file.path()).open());
        std::ranges::copy(digest.raw(), file.digest.begin());
    });
    if (memory) {
        memory->save();
    }
}

std::string HostContents::identity(const Content& content) const {
    const auto& digest = files_[content.key].digest;
    return to_hex({digest.data(), digest.size()});
}

SourcePtr HostContents::open(const Content& content) const {
    const std::string path = files_[content.key].path();
    return verified(InputFile(path).open(), Digest::parse("sha256:" + identity(content)),
                    content.size, path, "it changed during the build; run the command again");
}

}  // namespace graft
