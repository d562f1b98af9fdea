#include "layers/python/version.hpp"

#include <algorithm>
#include <array>
#include <compare>
#include <tuple>

#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

using std::uint64_t;

void skip_separator(std::string_view& text) {
    if (!text.empty() && contains("._-", text.front())) {
        text.remove_prefix(1);
    }
}

/// Takes a part such as "-rc.1", whose separators and number are optional.
std::optional<uint64_t> consume_part(std::string_view& text,
                                     std::initializer_list<std::string_view> spellings) {
    std::string_view rest = text;
    skip_separator(rest);
    if (std::ranges::none_of(spellings, [&](auto word) { return consume_prefix(rest, word); })) {
        return std::nullopt;
    }
    text = rest;
    skip_separator(rest);
    const auto number = consume_number(rest);
    text = number ? rest : text;
    return number.value_or(0);
}

/// Takes `separator` and the number after it, or nothing.
std::optional<uint64_t> consume_number_after(std::string_view& text, std::string_view separator) {
    std::string_view rest = text;
    const auto number = consume_prefix(rest, separator) ? consume_number(rest) : std::nullopt;
    text = number ? rest : text;
    return number;
}

auto base_key(const Version& version) {
    auto release = version.release;
    while (!release.empty() && release.back() == 0) {
        release.pop_back();
    }
    return std::pair(version.epoch, release);
}

/// Within one release: 1.dev1 < 1a1.dev1 < 1a1 < 1a1.post1 < 1 < 1.post1.dev1 < 1.post1
auto order_key(const Version& version) {
    const bool dev_only = !version.pre && !version.post && version.dev;
    return std::tuple(base_key(version),
                      version.pre.value_or(std::pair(dev_only ? '\0' : 'z', uint64_t{0})),
                      version.post, !version.dev, version.dev);
}

bool starts_like(const Version& version, uint64_t epoch, const std::vector<uint64_t>& prefix) {
    auto release = version.release;
    release.resize(prefix.size());
    return version.epoch == epoch && release == prefix;
}

bool meets_comparison(const Version& version, std::string_view op, const Version& wanted) {
    const auto order = order_key(version) <=> order_key(wanted);
    const bool same_base = base_key(version) == base_key(wanted);
    if (op == "==" || op == "!=") {
        const bool equal =
            std::is_eq(order) && (wanted.local.empty() || wanted.local == version.local);
        return equal == (op == "==");
    }
    if (op == "~=") {
        return std::is_gteq(order) &&
               starts_like(version, wanted.epoch,
                           {wanted.release.begin(), wanted.release.end() - 1});
    }
    if (op == "<") {  // "<2" is not met by 2rc1
        const bool its_pre_release =
            same_base && (version.pre || version.dev) && !wanted.pre && !wanted.dev;
        return std::is_lt(order) && !its_pre_release;
    }
    if (op == ">") {  // nor ">2" by 2.post1
        const bool its_post_release = same_base && version.post && !wanted.post;
        return std::is_gt(order) && !its_post_release;
    }
    return op == "<=" ? std::is_lteq(order) : std::is_gteq(order);
}

bool meets(std::string_view version_text, std::string_view specifier) {
    constexpr std::array kOperators{"===", "==", "!=", "~=", "<=", ">=", "<", ">"};
    std::string_view rest = specifier;
    const auto* found =
        std::ranges::find_if(kOperators, [&](const char* op) { return consume_prefix(rest, op); });
    const std::string_view op = found == kOperators.end() ? "" : *found;
    if (op == "===") {
        return to_lower(trim(rest)) == to_lower(version_text);
    }
    const bool wildcard = consume_suffix(rest, ".*");
    const auto wanted = Version::parse(rest);
    if (op.empty() || !wanted) {
        throw Error::bad_input("'{}' is not a version specifier", specifier);
    }
    const auto version = Version::parse(version_text);
    if (version && wildcard && (op == "==" || op == "!=")) {
        return starts_like(*version, wanted->epoch, wanted->release) == (op == "==");
    }
    return version && meets_comparison(*version, op, *wanted);
}

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
    const std::string lower = to_lower(trim(text));
    auto [rest, local_part, has_local] = cut(lower, "+");
    Version version{.local = replace_all(replace_all(local_part, "-", "."), "_", ".")};
    consume_prefix(rest, "v");
    auto number = consume_number(rest);
    if (number && consume_prefix(rest, "!")) {
        version.epoch = *number;
        number = consume_number(rest);
    }
    for (; number; number = consume_number_after(rest, ".")) {
        version.release.push_back(*number);
    }
    if (const auto alpha = consume_part(rest, {"alpha", "a"})) {
        version.pre = {'a', *alpha};
    } else if (const auto beta = consume_part(rest, {"beta", "b"})) {
        version.pre = {'b', *beta};
    } else if (const auto candidate = consume_part(rest, {"rc", "c", "preview", "pre"})) {
        version.pre = {'r', *candidate};
    }
    version.post = consume_number_after(rest, "-");
    if (!version.post) {
        version.post = consume_part(rest, {"post", "rev", "r"});
    }
    version.dev = consume_part(rest, {"dev"});
    if (version.release.empty() || !rest.empty() || (has_local && !is_word(version.local, "."))) {
        return std::nullopt;
    }
    return version;
}

bool satisfies(std::string_view version, std::string_view specifiers) {
    return std::ranges::all_of(split(specifiers, ','), [&](std::string_view specifier) {
        return trim(specifier).empty() || meets(version, trim(specifier));
    });
}

}  // namespace graft
