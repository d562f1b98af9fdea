#include "layers/files/accounts.hpp"

#include "support/error.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::optional<std::uint32_t> parse_id(std::string_view text) {
    const auto number = parse_unsigned(text);
    if (!number || *number >= UINT32_MAX) {
        return std::nullopt;
    }
    return static_cast<std::uint32_t>(*number);
}

/// A line of passwd or group.
struct Row {
    std::string name;
    std::uint32_t id = 0;
    /// The user's group, or the group's members.
    std::string fourth_field;
    std::string home;
};

std::vector<Row> read_table(std::string_view text) {
    std::vector<Row> rows;
    for (const std::string_view line : split_lines(text)) {
        auto fields = split(trim(line), ':');
        fields.resize(6);
        if (const auto id = parse_id(fields[2])) {
            rows.push_back({.name = std::string(fields[0]),
                            .id = *id,
                            .fourth_field = std::string(fields[3]),
                            .home = std::string(fields[5])});
        }
    }
    return rows;
}

/// A number or "root" need not be in the table, and then gets a row without a name.
Row find_row(std::string_view text, std::string_view table, std::string_view wanted) {
    const auto number = wanted.empty() || wanted == "root" ? 0 : parse_id(wanted);
    for (Row& row : read_table(text)) {
        if (row.name == wanted || row.id == number) {
            return std::move(row);
        }
    }
    if (!number) {
        throw Error::bad_input("'{}' is not in the image's {}", wanted, table)
            .with_hint("use a name that the image has, or a number");
    }
    return {.id = *number};
}

Owner owner_of(const AccountFiles& files, const Row& user, std::string_view group,
               std::uint32_t fallback_group) {
    return {.uid = user.id,
            .gid = group.empty() ? parse_id(user.fourth_field).value_or(fallback_group)
                                 : resolve_group(files, group)};
}

}  // namespace

AccountFiles AccountFiles::in(const MergedView& files) {
    return {.passwd = files.read(ImagePath::parse("/etc/passwd")).value_or(""),
            .group = files.read(ImagePath::parse("/etc/group")).value_or("")};
}

std::uint32_t resolve_group(const AccountFiles& files, std::string_view text) {
    return find_row(files.group, "/etc/group", text).id;
}

Owner resolve_owner(const MergedView& files, std::string_view text) {
    if (text.empty()) {
        return {};
    }
    const Cut parts = cut(text, ":");
    const AccountFiles accounts = AccountFiles::in(files);
    const Row user = find_row(accounts.passwd, "/etc/passwd", parts.before);
    return owner_of(accounts, user, parts.after, user.id);
}

Account resolve_account(const AccountFiles& files, std::string_view text) {
    const Cut parts = cut(text, ":");
    const Row user = find_row(files.passwd, "/etc/passwd", parts.before);
    Account account{.owner = owner_of(files, user, parts.after, 0),
                    .home = user.home.empty() ? "/" : user.home};
    account.groups.push_back(account.owner.gid);
    if (parts.after.empty() && !user.name.empty()) {
        for (const Row& group : read_table(files.group)) {
            if (group.id != account.owner.gid &&
                contains(split(group.fourth_field, ','), user.name)) {
                account.groups.push_back(group.id);
            }
        }
    }
    return account;
}

}  // namespace graft
