#pragma once

#include <array>
#include <deque>

#include "layers/content/content.hpp"
#include "support/os/file.hpp"
#include "support/text/text_arena.hpp"

namespace graft {

/// Files of the host, as contents. A file must have the same size and digest when it is read. This
/// object must be owned by a `shared_ptr`.
class HostContents final : public ContentOrigin, public std::enable_shared_from_this<HostContents> {
public:
    /// The content can be used once `hash_all` has been called.
    Content add(const fs::path& file, std::uint64_t size);
    /// With a file for a `DigestMemory`, a large tree is read only where it has changed.
    void hash_all(const fs::path& memory_file = {});

    [[nodiscard]] std::string identity(const Content& content) const override;
    [[nodiscard]] SourcePtr open(const Content& content) const override;

private:
    struct File {
        /// The directory ends in a slash.
        const char* directory = nullptr;
        const char* name = nullptr;
        std::array<char, 32> digest{};

        [[nodiscard]] std::string path() const { return std::string(directory).append(name); }
    };

    TextArena names_;
    std::deque<File> files_;
    std::uint64_t size_ = 0;
};

}  // namespace graft
