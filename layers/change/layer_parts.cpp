#include "layers/change/layer_parts.hpp"

#include <algorithm>
#include <memory>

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

}  // namespace

std::vector<LayerMembers> cut_into_parts(const LayerMembers& members, std::size_t limit,
                                         std::uint64_t large) {
    std::vector<std::uint64_t> sizes;
    bool has_hard_link = false;
    members([&](std::string_view /*name*/, const Entry& entry, const Content* /*content*/) {
        sizes.push_back(entry.size);
        has_hard_link = has_hard_link || entry.type == EntryType::HardLink;
    });
    if (has_hard_link || limit <= 1) {  // a link must be in its target's layer
        return {members};
    }
    const auto assignment = std::make_shared<Assignment>(assign(sizes, large));
    // A zip can claim any size, so the doubling needs an end of its own.
    for (; assignment->count > limit; *assignment = assign(sizes, large *= 2)) {
        if (large > UINT64_MAX / 64) {
            return {members};
        }
    }
    std::vector<LayerMembers> parts(assignment->count);
    for (std::size_t part = 0; part < parts.size(); ++part) {
        parts[part] = [members, assignment, part](const MemberVisitor& visit) {
            visit_part(members, *assignment, part, visit);
        };
    }
    return parts;
}

}  // namespace graft
