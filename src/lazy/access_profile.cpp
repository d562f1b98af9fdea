#include "lazy/access_profile.hpp"

#include <set>

#include "support/json_fields.hpp"

namespace graft {

void for_each_field(Is<FileUse> auto& use, const auto& visit) {
    visit("path", use.path);
    visit("blocks", use.blocks);
}

GRAFT_JSON_BY_FIELDS(FileUse)

AccessProfile merged(const AccessProfile& profile, const AccessProfile& more) {
    constexpr std::size_t kMostBlocks = 100'000;
    AccessProfile both;
    std::set<std::pair<std::string_view, std::uint32_t>> seen;
    for (const AccessProfile* each : {&profile, &more}) {
        for (const auto& [path, blocks] : *each) {
            for (const std::uint32_t block : blocks) {
                if (seen.size() == kMostBlocks) {
                    return both;
                }
                if (seen.emplace(path, block).second) {
                    if (both.empty() || both.back().path != path) {
                        both.push_back({.path = path});
                    }
                    both.back().blocks.push_back(block);
                }
            }
        }
    }
    return both;
}

}  // namespace graft
