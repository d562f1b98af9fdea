#include "layers/archive/tar_header.hpp"
#include "layers/archive/tar_reader.hpp"
#include "testing.hpp"

namespace graft::testing {
namespace {

TarMember read_back(const std::string& name, const Entry& entry) {
    StringSource tar(tar_header(name, entry) + tar_end());
    return TarReader(tar).next().value_or(TarMember{});
}

TEST_CASE("libarchive reads back what a ustar header cannot hold") {
    const Entry huge{.mode = 04755,
                     .owner = {.uid = 1'500'000'000, .gid = 2'097'152},
                     .mtime = -5,
                     .size = 8ULL << 30U,
                     .xattrs = {{"security.capability", std::string("\1\0\n=", 4)}}};
    CHECK(read_back("huge", huge).entry == huge);
    const Entry link = Entry::symlink(std::string(300, 't'), {});
    CHECK(read_back("link", link).entry == link);
}

TEST_CASE("a name of any length survives, PAX records counting their own digits") {
    for (std::size_t length = 90; length < 1100; ++length) {
        const std::string name = std::string(length, 'd') + "/\xc3\xa9";
        const TarMember member = read_back(name, {});
        CHECK(member.name == name);
        CHECK(member.entry.type == EntryType::File);
    }
}

}  // namespace
}  // namespace graft::testing
