#include "layers/python/wheel_name.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "layers/files/debian_packages.hpp"
#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The image's C library, which decides what manylinux and musllinux wheels fit.
struct Libc {
    /// "glibc 2" or "musl 1", or empty if the library is unknown.
    std::string_view series;
    std::string_view policy_prefix;
    std::uint64_t minor = 0;
};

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

Libc find_libc(const MergedView& files, const std::string& machine) {
    if (const auto minor = glibc_minor(files, machine)) {
        return {.series = "glibc 2", .policy_prefix = "manylinux_2_", .minor = *minor};
    }
    if (files.exists(ImagePath::parse("/lib") / fmt::format("ld-musl-{}.so.1", machine))) {
        // musl 1.2 has been the only series since 2020.
        return {.series = "musl 1", .policy_prefix = "musllinux_1_", .minor = 2};
    }
    return {};
}

/// Whether `tag` is `prefix` and a minor version no later than `newest`.
bool is_up_to(std::string_view tag, std::string_view prefix, std::uint64_t newest) {
    return consume_prefix(tag, prefix) && parse_unsigned(tag).value_or(UINT64_MAX) <= newest;
}

bool interpreter_fits(std::string_view tag, std::string_view abi, const PythonEnvironment& python) {
    const std::string own = fmt::format("cp3{}", python.minor);
    if (abi == "none") {
        return tag == own || tag == "py3" || is_up_to(tag, "py3", python.minor);
    }
    if (abi == (python.free_threaded ? "abi3t" : "abi3")) {
        return is_up_to(tag, "cp3", python.minor);
    }
    const char* old_flags = python.minor < 8 ? "m" : "";
    return tag == own && abi == own + (python.free_threaded ? "t" : old_flags);
}

bool libc_fits(std::string_view policy, const Libc& libc) {
    static const std::map<std::string_view, std::string_view> kAliases{
        {"manylinux1", "manylinux_2_5"},
        {"manylinux2010", "manylinux_2_12"},
        {"manylinux2014", "manylinux_2_17"}};
    policy = kAliases.contains(policy) ? kAliases.at(policy) : policy;
    if (libc.series.empty()) {  // nothing to judge by; a check will tell
        return policy.starts_with("manylinux_");
    }
    return is_up_to(policy, libc.policy_prefix, libc.minor);
}

}  // namespace

WheelName WheelName::parse(const std::string& file_name) {
    std::string_view stem = file_name;
    const bool is_wheel = consume_suffix(stem, ".whl");
    const auto parts = split(stem, '-');
    const bool words = std::ranges::all_of(parts, [](auto part) { return is_word(part, "._+!"); });
    const bool has_build = words && parts.size() == 6 && is_digit(parts[2].front());
    if (!is_wheel || !words || (parts.size() != 5 && !has_build)) {
        throw Error::bad_input("'{}' is not a wheel's file name", file_name)
            .with_hint("give it back its name, PROJECT-VERSION-PYTHON-ABI-PLATFORM.whl");
    }
    return {.file_name = file_name,
            .project = std::string(parts[0]),
            .python_tags = to_lower(parts[parts.size() - 3]),
            .abi_tags = to_lower(parts[parts.size() - 2]),
            .platform_tags = to_lower(parts.back())};
}

void require_fitting_tags(const WheelName& wheel, const PythonEnvironment& python,
                          const MergedView& files) {
    // The C library is looked up only if it matters, since that can cost a pass over a layer.
    const bool names_libc =
        contains(wheel.platform_tags, "manylinux") || contains(wheel.platform_tags, "musllinux");
    const Libc libc = names_libc ? find_libc(files, python.machine) : Libc{};
    const auto platform_fits = [&](std::string_view platform, std::string_view abi) {
        if (platform == "any") {
            return abi == "none";
        }
        return consume_suffix(platform, "_" + python.machine) &&
               (platform == "linux" || libc_fits(platform, libc));
    };
    for (const std::string_view tag : split(wheel.python_tags, '.')) {
        for (const std::string_view abi : split(wheel.abi_tags, '.')) {
            for (const std::string_view platform : split(wheel.platform_tags, '.')) {
                if (interpreter_fits(tag, abi, python) && platform_fits(platform, abi)) {
                    return;
                }
            }
        }
    }
    throw Error::bad_input(
        "its tags {}-{}-{} do not fit {}, which is CPython 3.{}{} (cp3{}) on {}{}",
        wheel.python_tags, wheel.abi_tags, wheel.platform_tags, python.interpreter.str(),
        python.minor, python.free_threaded ? "t" : "", python.minor, python.machine,
        libc.series.empty() ? "" : fmt::format(" with {}.{}", libc.series, libc.minor))
        .with_hint("use a wheel built for that Python, or choose another one with 'python:'");
}

}  // namespace graft
