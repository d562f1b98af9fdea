#pragma once

#include "cli/command_line.hpp"
#include "registry/descriptor.hpp"
#include "support/time.hpp"

namespace graft {

/// Docker's `--filter KEY=VALUE`.
class Filters : NonMovable {
public:
    /// `keys` are those that the command knows. `spelling` is the flag's, with or without "-f,".
    Filters(CommandLine& line, std::string_view spelling, std::string_view help,
            std::vector<std::string_view> keys);

    [[nodiscard]] bool has(const std::string& key) const { return values_.contains(key); }
    [[nodiscard]] Strings values(const std::string& key) const;

    /// Whether the key was not given, or `fits` any of its values.
    [[nodiscard]] bool admit(const std::string& key,
                             const std::function<bool(const std::string&)>& fits) const;
    /// Whether the labels have all of `label`, and none of `label!`.
    [[nodiscard]] bool admit_labels(const Annotations& labels) const;
    /// Whether `dangling` was not given, or says the same.
    [[nodiscard]] bool admit_dangling(bool is_dangling) const;
    /// Whether `until` was not given, or is later.
    [[nodiscard]] bool admit_time(UnixTime time) const;
    /// The time of `until`, which is an age such as 24h, a date or a time.
    [[nodiscard]] std::optional<UnixTime> until() const;

private:
    std::map<std::string, Strings> values_;
};

}  // namespace graft
