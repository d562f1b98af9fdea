#pragma once

#include <functional>

#include "layers/archive/zip_directory.hpp"
#include "layers/content/content.hpp"

namespace graft {

/// The entries of a zip, as contents. This object must be owned by a `shared_ptr`.
class ZipContents final : public ContentOrigin, public std::enable_shared_from_this<ZipContents> {
public:
    explicit ZipContents(const PinnedFile& zip)
        : members_(zip.file, zip.name), digest_(zip.digest) {}

    void for_each(const std::function<void(const ZipMember&, const Content&)>& visit) const {
        for (std::uint64_t position = 0; const ZipMember& member : members_) {
            visit(member, {.size = member.size, .origin = shared_from_this(), .key = position++});
        }
    }

    [[nodiscard]] std::string identity(const Content& content) const override {
        return digest_.hex() + "+" + std::to_string(members_[content.key].header_offset);
    }
    [[nodiscard]] SourcePtr open(const Content& content) const override {
        return members_[content.key].open();
    }
    [[nodiscard]] std::optional<ZipMember> zipped(const Content& content) const override {
        return members_[content.key];
    }

private:
    ZipDirectory members_;
    Digest digest_;
};

}  // namespace graft
