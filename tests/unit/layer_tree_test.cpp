#include "layers/files/layer_tree.hpp"

#include <rapidcheck.h>

#include <map>

#include "testing.hpp"

namespace graft {
namespace {

TEST_CASE("a tree agrees with a map of paths, however often its names are erased and reused") {
    const bool holds = rc::check([] {
        LayerTree tree(nullptr);
        std::map<ImagePath, std::uint32_t> expected;
        for (std::uint32_t turn = 1; turn <= 200; ++turn) {
            ImagePath path;
            do {
                path = path / *rc::gen::element("a", "ab", "b");
            } while (expected.contains(path) && *rc::gen::element(true, true, false));
            const NodeId directory = tree.find(path.parent()).value_or(tree.root());
            std::erase_if(expected, [&](const auto& file) {
                return file.first == path || file.first.is_below(path);
            });
            if (*rc::gen::element(true, false, false, false)) {
                tree.erase(directory, path.name());
            } else {
                tree.put(directory, path.name(), Entry::directory({}), turn);
                expected[path] = turn;
            }
            std::map<ImagePath, std::uint32_t> found;
            tree.walk([&](const ImagePath& each, NodeId id) {
                RC_ASSERT(tree.find(each) == id);
                RC_ASSERT(found.emplace(each, tree.content_of(id)).second);
            });
            RC_ASSERT(found == expected);
            RC_ASSERT(tree.find(path).has_value() == expected.contains(path));
        }
    });
    CHECK(holds);
}

}  // namespace
}  // namespace graft
