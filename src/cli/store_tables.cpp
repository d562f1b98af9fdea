#include "cli/store_tables.hpp"

#include <algorithm>
#include <tuple>

#include "containers/container.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

std::string describe_keeper(const Keeper& keeper, const std::vector<Container>& containers) {
    switch (keeper.kind) {
        case Keeper::Kind::Container: {
            const auto found = std::ranges::find(containers, keeper.name, &Container::id);
            return "the container " +
                   (found == containers.end() ? keeper.name : found->record().name);
        }
        case Keeper::Kind::Image:
            return "the image " + keeper.name;
        case Keeper::Kind::Volume:
            return "the volume " + keeper.name;
        case Keeper::Kind::Job:
            break;
    }
    return "running jobs";
}

}  // namespace

std::vector<KeptRoom> room_by_keeper(const std::vector<StoreEntry>& entries, const fs::path& home) {
    std::map<Keeper, std::uint64_t> sizes;
    for (const StoreEntry& entry : entries) {
        if (entry.keeper) {
            sizes[*entry.keeper] += entry.size;
        }
    }
    const std::vector<Container> containers = Container::list(home);
    std::vector<KeptRoom> rooms = transformed(sizes, [&](const auto& each) {
        return KeptRoom{.keeper = describe_keeper(each.first, containers), .size = each.second};
    });
    std::ranges::sort(rooms, [](const KeptRoom& one, const KeptRoom& other) {
        return std::tie(other.size, one.keeper) < std::tie(one.size, other.keeper);
    });
    return rooms;
}

void to_json(Json& json, const KeptRoom& room) {
    json = {{"by", room.keeper}, {"size", room.size}};
}

}  // namespace graft
