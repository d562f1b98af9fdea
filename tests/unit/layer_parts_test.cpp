#include "layers/change/layer_parts.hpp"

#include "support/text/strings.hpp"
#include "testing.hpp"

namespace graft::testing {
namespace {

using Files = std::vector<std::pair<std::string, std::size_t>>;
using Listings = std::vector<std::string>;

Listings parts_of(const Files& files, std::size_t limit) {
    ChangeSet changes{MergedView()};
    for (const auto& [path, size] : files) {
        changes.add_file(ImagePath::parse(path), kPlainMode, {},
                         Content::of_bytes(std::string(size, 'x')));
    }
    Listings listings;
    for (const LayerMembers& part : cut_into_parts(changes.members(), limit, 10)) {
        std::vector<std::string> names;
        part([&](std::string_view name, const Entry& /*entry*/, const Content* /*content*/) {
            names.emplace_back(name);
        });
        listings.push_back(join(names, " "));
    }
    return listings;
}

TEST_CASE("a large file gets a layer of its own, with its parents and no other directory") {
    const Files files{{"/a/b/small", 9}, {"/a/bb/large", 10}, {"/a/c", 0}, {"/d/huge", 50}};
    CHECK(parts_of(files, 3) ==
          Listings{"a a/b a/b/small a/bb a/c d", "a a/bb a/bb/large", "d d/huge"});
    CHECK(parts_of(files, 2) == Listings{"a a/b a/b/small a/bb a/bb/large a/c d", "d d/huge"});
    CHECK(parts_of(files, 1) == Listings{"a a/b a/b/small a/bb a/bb/large a/c d d/huge"});
}

TEST_CASE("no layer is spent on directories alone") {
    CHECK(parts_of({{"/a/one", 10}, {"/b/two", 10}}, 5) == Listings{"a a/one b", "b b/two"});
    CHECK(parts_of({{"/a/empty", 0}}, 5) == Listings{"a a/empty"});
}

TEST_CASE("many small files fill one layer after another") {
    Files files;
    for (const char name : std::string_view("abcdefghij")) {
        files.emplace_back(std::string("/p/") + name, 9);
    }
    CHECK(parts_of(files, 5) == Listings{"p p/a p/b p/c p/d p/e p/f p/g p/h", "p p/i p/j"});
}

}  // namespace
}  // namespace graft::testing
