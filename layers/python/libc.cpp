#include "layers/python/libc.hpp"

#include <fmt/core.h>

#include "layers/files/debian_packages.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::optional<std::uint64_t> number_after(std::string_view text, std::string_view marker) {
    std::string_view rest = cut(text, marker).after;
    return consume_number(rest);
}

std::optional<std::uint64_t> glibc_minor(const MergedView& files, const std::string& machine) {
    if (const auto minor = number_after(debian_package_version(files, "libc6"), "2.")) {
        return minor;
    }
    const std::string multiarch = fmt::format("lib/{}-linux-gnu", machine);
    for (const ImagePath& prefix : {ImagePath(), ImagePath::parse("/usr")}) {
        for (const std::string& directory : {multiarch, std::string("lib64"), std::string("lib")}) {
            // Before 2.34 the file's real name had the version. Later only its banner does.
            const ImagePath library = files.resolve(prefix / directory / "libc.so.6");
            if (const auto minor = number_after(library.name(), "libc-2.")) {
                return minor;
            }
            if (const auto content = files.read(library)) {
                return number_after(*content, "release version 2.");
            }
        }
    }
    return std::nullopt;
}

}  // namespace

Libc find_libc(const MergedView& files, const std::string& machine) {
    if (const auto minor = glibc_minor(files, machine)) {
        return {.kind = Libc::Kind::Glibc, .minor = *minor};
    }
    if (files.exists(ImagePath::parse("/lib") / fmt::format("ld-musl-{}.so.1", machine))) {
        return {.kind = Libc::Kind::Musl, .minor = 2};  // the only series since 2020
    }
    return {};
}

}  // namespace graft
