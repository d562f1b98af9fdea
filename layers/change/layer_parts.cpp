#include "layers/change/layer_parts.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <set>

#include "support/digest.hpp"

namespace graft {
namespace {

/// Which part each member goes to, by its position.
struct Assignment {
    std::vector<std::size_t> parts;
    std::size_t count = 1;
};

Assignment assign(const std::vector<std::uint64_t>& sizes, std::uint64_t large) {
    constexpr std::uint64_t kLargeFilesToAPart = 8;
    Assignment assignment{.parts = std::vector<std::size_t>(sizes.size())};
    if (std::ranges::none_of(sizes, [&](auto size) { return size > 0 && size < large; })) {
        assignment.count = 0;  // a layer of directories alone would be a waste
    }
    std::size_t shared = 0;
    std::uint64_t filled = 0;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        if (sizes[i] >= large) {
            assignment.parts[i] = assignment.count++;
        } else if (sizes[i] > 0) {
            if (filled + sizes[i] > kLargeFilesToAPart * large) {
                shared = assignment.count++;
                filled = 0;
            }
            assignment.parts[i] = shared;
            filled += sizes[i];
        }
    }
    assignment.count = std::max<std::size_t>(assignment.count, 1);
    return assignment;
}

/// Assigns each file by its name alone, so that no change to one moves another.
Assignment assign_by_name(const LayerMembers& members, std::size_t count) {
    Assignment assignment{.count = count};
    members([&](std::string_view name, const Entry& entry, const Content* /*content*/) {
        assignment.parts.push_back(
            entry.size == 0 ? 0
                            : static_cast<unsigned char>(Digest::of(name).raw().front()) % count);
    });
    return assignment;
}

/// Every part has its files' parents too, or runtimes would reset their owners and modes.
void visit_part(const LayerMembers& members, const Assignment& assignment, std::size_t part,
                const MemberVisitor& visit) {
    std::vector<std::pair<std::string, Entry>> unvisited_parents;
    std::size_t position = 0;
    members([&](std::string_view name, const Entry& entry, const Content* content) {
        std::erase_if(unvisited_parents, [&](const auto& parent) {
            return !name.starts_with(parent.first) ||
                   name.find('/', parent.first.size()) != parent.first.size();
        });
        if (assignment.parts[position++] == part) {
            for (const auto& [parent, attributes] : std::exchange(unvisited_parents, {})) {
                visit(parent, attributes, nullptr);
            }
            visit(name, entry, content);
        } else if (entry.is_directory()) {
            unvisited_parents.emplace_back(name, entry);
        }
    });
}

/// Leaves out the parts that have no member.
std::vector<LayerMembers> parts_of(const LayerMembers& members, Assignment chosen) {
    const auto assignment = std::make_shared<const Assignment>(std::move(chosen));
    std::vector<LayerMembers> parts;
    for (const std::size_t part : std::set(assignment->parts.begin(), assignment->parts.end())) {
        parts.emplace_back([members, assignment, part](const MemberVisitor& visit) {
            visit_part(members, *assignment, part, visit);
        });
    }
    return parts;
}

/// Gives the members' sizes, or nothing if there is a hard link, which must be in its target's
/// layer.
std::vector<std::uint64_t> sizes_for_cutting(const LayerMembers& members) {
    std::vector<std::uint64_t> sizes;
    bool has_hard_link = false;
    members([&](std::string_view /*name*/, const Entry& entry, const Content* /*content*/) {
        sizes.push_back(entry.size);
        has_hard_link = has_hard_link || entry.type == EntryType::HardLink;
    });
    return has_hard_link ? std::vector<std::uint64_t>() : sizes;
}

}  // namespace

std::vector<LayerMembers> cut_into_parts(const LayerMembers& members, std::size_t limit,
                                         std::uint64_t large) {
    const std::vector<std::uint64_t> sizes = sizes_for_cutting(members);
    if (sizes.empty() || limit <= 1) {
        return {members};
    }
    Assignment assignment = assign(sizes, large);
    // A zip can claim any size, so the doubling needs an end of its own.
    for (; assignment.count > limit; assignment = assign(sizes, large *= 2)) {
        if (large > UINT64_MAX / 64) {
            return {members};
        }
    }
    return parts_of(members, std::move(assignment));
}

std::vector<LayerMembers> cut_for_edits(const LayerMembers& members, std::size_t limit) {
    constexpr std::uint64_t kWorthCutting = 32 * kMiB;
    const std::vector<std::uint64_t> sizes = sizes_for_cutting(members);
    return limit <= 1 ||
                   std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0}) < kWorthCutting
               ? std::vector{members}
               : parts_of(members, assign_by_name(members, limit));
}

}  // namespace graft
