#include "layers/content/zip_contents.hpp"

#include <fmt/format.h>

namespace graft {

void ZipContents::for_each(
    const std::function<void(const ZipMember&, const Content&)>& visit) const {
    for (std::uint64_t position = 0; const ZipMember& member : members_) {
        visit(member, {.size = member.size, .origin = shared_from_this(), .key = position++});
    }
}

std::string ZipContents::identity(const Content& content) const {
    return fmt::format("{}+{}", digest_.hex(), members_[content.key].header_offset);
}

}  // namespace graft
