#include "audit/formats/loader_cache.hpp"

#include "support/error.hpp"
#include "support/limits.hpp"

namespace graft {

std::multimap<std::string, std::string> read_loader_cache(const FilePart& file) {
    struct Row {
        std::uint32_t flags, name, path, unused;
        std::uint64_t capabilities;
    };
    constexpr std::string_view kMagic = "glibc-ld.so.cache1.1";
    constexpr std::uint64_t kHeaderSize = 48;
    const std::string bytes = file.bytes();
    const std::size_t start = bytes.find(kMagic);  // before glibc 2.32, an older table comes first
    if (start == std::string::npos) {
        throw Error::bad_input("it is of no format that graft knows");
    }
    const FilePart cache = FilePart::of(bytes).from(start);
    std::multimap<std::string, std::string> paths;
    std::uint64_t spent = 0;
    for (const Row& row :
         cache.part(kHeaderSize, cache.at<std::uint32_t>(kMagic.size()) * sizeof(Row))
             .records<Row>()) {
        const auto& [name, path] =
            *paths.emplace(cache.from(row.name).text(), cache.from(row.path).text());
        require_size_within(spent += sizeof(Row) + name.size() + path.size(), 32 * kMiB,
                            "its list");
    }
    return paths;
}

}  // namespace graft
