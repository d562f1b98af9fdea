#include "lazy/access_profile.hpp"

#include <map>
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
    std::map<std::string_view, std::size_t> positions;
    std::set<std::pair<std::size_t, std::uint32_t>> seen;
    for (const AccessProfile* each : {&profile, &more}) {
        for (const auto& [path, blocks] : *each) {
            for (const std::uint32_t block : blocks) {
                if (seen.size() == kMostBlocks) {
                    return both;
                }
                const auto [file, is_new] = positions.try_emplace(path, both.size());
                if (is_new) {
                    both.push_back({.path = path});
                }
                if (seen.emplace(file->second, block).second) {
                    both[file->second].blocks.push_back(block);
                }
            }
        }
    }
    return both;
}

}  // namespace graft
