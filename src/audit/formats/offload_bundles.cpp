#include "audit/formats/offload_bundles.hpp"

#include <zlib.h>
#include <zstd.h>

#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::string_view kPlainBundle = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedBundle = "CCOB";
/// A table of 200 targets fits into this.
constexpr std::size_t kLargestBundleTable = 16 * kKiB;
/// A compressor gives output after one block at the latest, and zstd's have 128 KiB.
constexpr std::uint64_t kMostInputForATable = 256 * kKiB;
constexpr std::uint64_t kBundleAlignment = 4 * kKiB;

struct BundleHead {
    GpuTargets targets;
    std::uint64_t size = 0;
};

/// After the magic come a count, and each entry's offset, size and id, as in
/// "hipv4-amdgcn-amd-amdhsa--gfx942:xnack-". The entries must lie within `room` bytes.
BundleHead read_bundle_table(const FilePart& table, std::uint64_t room) {
    struct Row {
        std::uint64_t offset, size, id_size;
    };
    if (table.first(kPlainBundle.size()) != kPlainBundle) {
        throw Error::bad_input("it is of no format that graft knows");
    }
    BundleHead head;
    std::uint64_t next = kPlainBundle.size() + sizeof(std::uint64_t);
    for (auto left = table.at<std::uint64_t>(kPlainBundle.size()); left > 0; --left) {
        const auto row = table.at<Row>(next);
        const std::string id = table.part(next + sizeof(Row), row.id_size).bytes();
        next += sizeof(Row) + row.id_size;
        if (row.offset > room || row.size > room - row.offset) {
            throw Error::bad_input("it is cut off before the end of its code");
        }
        head.size = std::max(head.size, row.offset + row.size);
        if (row.size > 0 && !id.starts_with("host-")) {
            head.targets.insert(
                GpuTarget::named_in(id).value_or(GpuTarget::parse(cut_last(id, "--").after)));
        }
    }
    head.size = std::max(head.size, next);
    return head;
}

std::string start_of_zlib(std::string_view packed) {
    std::string start(kLargestBundleTable, '\0');
    uLongf size = start.size();
    uncompress(as_unsigned(start.data()), &size, as_unsigned(packed.data()),
               packed.size());  // it fails where it has to stop
    start.resize(size);
    return start;
}

std::string start_of_zstd(std::string_view packed) {
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                       ZSTD_freeDCtx);
    // Clang asks for a window as large as the bundle. Only the part that is written takes memory.
    ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    std::string start(kLargestBundleTable, '\0');
    ZSTD_inBuffer input{.src = packed.data(), .size = packed.size(), .pos = 0};
    ZSTD_outBuffer output{.dst = start.data(), .size = start.size(), .pos = 0};
    ZSTD_decompressStream(context.get(), &output, &input);  // damage shows as too short a table
    start.resize(output.pos);
    return start;
}

std::string inflate_table(const FilePart& packed, std::uint16_t method, std::uint64_t size) {
    if (method > 1) {
        throw Error::bad_input("graft does not know its compression, which is number {}", method);
    }
    std::string table;
    for (std::uint64_t input = kMostInputForATable / 16;
         input <= kMostInputForATable && table.size() < std::min(size, kLargestBundleTable);
         input *= 4) {
        table = (method == 0 ? start_of_zlib : start_of_zstd)(packed.first(input));
    }
    return table;
}

/// The first version gives no size, so such a bundle is taken to reach to the next one.
std::uint64_t distance_to_next_bundle(const FilePart& rest) {
    std::uint64_t offset = kBundleAlignment;
    while (offset < rest.size() &&
           rest.from(offset).first(kCompressedBundle.size()) != kCompressedBundle &&
           rest.from(offset).first(kPlainBundle.size()) != kPlainBundle) {
        offset += kBundleAlignment;
    }
    return std::min(offset, rest.size());
}

/// After the magic come a version, a method, the size (from version 2), the inflated size and a
/// hash. The sizes have 32 bits, and from version 3 have 64.
BundleHead read_compressed_bundle(const FilePart& rest) {
    constexpr std::uint64_t kSizes = 8;
    const auto version = rest.at<std::uint16_t>(4);
    if (version < 1 || version > 3) {
        throw Error::bad_input("graft does not know version {} of compressed bundles", version);
    }
    const std::uint64_t width = version == 3 ? 8 : 4;
    const auto size_at = [&](std::uint64_t offset) {
        return version == 3 ? rest.at<std::uint64_t>(offset) : rest.at<std::uint32_t>(offset);
    };
    const std::uint64_t size = version == 1 ? distance_to_next_bundle(rest) : size_at(kSizes);
    const std::uint64_t last_field = version == 1 ? kSizes : kSizes + width;
    const std::uint64_t inflated = size_at(last_field);
    const FilePart packed = rest.part(0, size).from(last_field + width + sizeof(std::uint64_t));
    const FilePart table = FilePart::of(inflate_table(packed, rest.at<std::uint16_t>(6), inflated));
    return {.targets = read_bundle_table(table, inflated).targets, .size = size};
}

FilePart without_padding(FilePart rest) {
    while (rest.size() > 0) {
        const std::string start = rest.first(kBundleAlignment);
        const std::size_t zeros = std::min(start.find_first_not_of('\0'), start.size());
        rest = rest.from(zeros);
        if (zeros < start.size()) {
            break;
        }
    }
    return rest;
}

}  // namespace

std::vector<GpuTargets> read_offload_bundles(const FilePart& section) {
    constexpr std::size_t kMostBundles = 50'000;
    std::vector<GpuTargets> bundles;
    std::size_t targets = 0;
    for (FilePart rest = without_padding(section); rest.size() > 0;) {
        BundleHead head = in_context(fmt::format("bundle {}", bundles.size() + 1), [&] {
            return rest.first(kCompressedBundle.size()) == kCompressedBundle
                       ? read_compressed_bundle(rest)
                       : read_bundle_table(FilePart::of(rest.first(kLargestBundleTable)),
                                           rest.size());
        });
        require_count_within(bundles.size() + 1, kMostBundles, "bundles");
        require_count_within(targets += head.targets.size(), 20 * kMostBundles, "code objects");
        bundles.push_back(std::move(head.targets));
        rest = without_padding(rest.from(head.size));
    }
    return bundles;
}

}  // namespace graft
