#include "cli/docker/filters.hpp"

#include "support/text/option_list.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

UnixTime parse_until(const std::string& text) {
    if (const auto seconds = parse_unsigned(text)) {
        return static_cast<UnixTime>(*seconds);
    }
    for (const char* rest : {"", "Z", "T00:00:00Z"}) {
        if (const auto time = parse_rfc3339(text + rest)) {
            return *time;
        }
    }
    return now() - parse_duration(text).count();
}

}  // namespace

Filters::Filters(CommandLine& line, std::string_view spelling, std::string_view help,
                 std::vector<std::string_view> keys) {
    line.repeatable(spelling, help, [this, known = std::move(keys)](const std::string& condition) {
        const Cut parts = cut(condition, "=");
        if (!parts.found || !contains(known, parts.before)) {
            throw Error::bad_input("graft cannot honour the filter '{}'", condition)
                .with_hint("use one of: {}=", join(known, "=, "));
        }
        values_[std::string(parts.before)].emplace_back(parts.after);
        // Both throw for a value that they cannot read.
        static_cast<void>(until());
        static_cast<void>(admit_dangling(true));
    });
}

Strings Filters::values(const std::string& key) const {
    return has(key) ? values_.at(key) : Strings();
}

bool Filters::admit(const std::string& key,
                    const std::function<bool(const std::string&)>& fits) const {
    return !has(key) || std::ranges::any_of(values_.at(key), fits);
}

bool Filters::admit_labels(const Annotations& labels) const {
    const auto is_there = [&](const std::string& wanted) {
        const Cut parts = cut(wanted, "=");
        const auto found = labels.find(std::string(parts.before));
        return found != labels.end() && (!parts.found || found->second == parts.after);
    };
    return std::ranges::all_of(values("label"), is_there) &&
           std::ranges::none_of(values("label!"), is_there);
}

bool Filters::admit_dangling(bool is_dangling) const {
    return admit("dangling",
                 [&](const std::string& value) { return parse_boolean(value) == is_dangling; });
}

bool Filters::admit_time(UnixTime time) const {
    return time < until().value_or(INT64_MAX);
}

std::optional<UnixTime> Filters::until() const {
    return has("until") ? std::optional(parse_until(values_.at("until").back())) : std::nullopt;
}

}  // namespace graft
