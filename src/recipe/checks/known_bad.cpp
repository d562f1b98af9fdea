
#include <algorithm>

#include "recipe/checks/parsers.hpp"
#include "recipe/host_paths.hpp"
#include "recipe/keys/keys.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

KnownBad parse_entry(const Value& item, const DeclaredChecks& declared) {
    const Fields fields = keys::kKnownBad.read(item);
    const std::string name = fields.require("check").nonempty_text();
    const auto check = declared.find(name);
    if (check == declared.end()) {
        const auto names = transformed<std::string_view>(
            declared, [](const auto& each) { return std::string_view(each.first); });
        throw fields["check"].error("there is no check '{}'", name).with_hint(suggest(name, names));
    }
    const std::optional<FieldNames>& known = check->second;
    // Left empty by a parameter, either would widen the entry to the whole check.
    if (fields.find("arch") && parse_architectures(fields["arch"]).empty()) {
        throw fields["arch"]
            .error("'arch' is empty")
            .with_hint("leave it out to mean every architecture");
    }
    if (fields.find("where") && fields["where"].entries().empty()) {
        throw fields["where"]
            .error("'where' is empty")
            .with_hint("leave it out to mean every cell");
    }
    return {.check = name,
            .architectures = parse_architectures(fields["arch"]),
            .where = parse_filter(fields["where"], known ? &*known : nullptr),
            .test_case = fields.find("case") ? fields["case"].nonempty_text() : "",
            .reason = fields.require("reason").nonempty_text(),
            .link = fields["link"].text(),
            .until = fields.require("until").parsed(Day::parse)};
}

std::vector<KnownBad> parse_entries(const Value& list, const DeclaredChecks& declared,
                                    const std::vector<Check>& cells, const SuiteContext& context) {
    std::vector<KnownBad> entries;
    for (const Value& item : list.items()) {
        const KnownBad& entry = entries.emplace_back(parse_entry(item, declared));
        const auto is_meant = [&](const Check& cell) {
            return cell.name == entry.check && filter_matches(entry.where, cell.fields);
        };
        if (contains(cells, entry.check, &Check::name) && std::ranges::none_of(cells, is_meant)) {
            context.warn(item, "this known-bad entry matches no cell");
        }
    }
    return entries;
}

}  // namespace

std::vector<KnownBad> parse_known_bad(const Value& value, const DeclaredChecks& declared,
                                      const std::vector<Check>& cells,
                                      const SuiteContext& context) {
    if (!value.is_map()) {
        return parse_entries(value, declared, cells, context);
    }
    const Value from = keys::kKnownBadFile.read(value).require("from");
    if (context.files == nullptr) {
        return {};
    }
    const Scope scope{.file = host_path(from)};
    const YamlNode document =
        parse_yaml(from.blamed([&] { return context.files->read(scope.file); }), scope.file);
    const Value whole(document, "known-bad", scope);
    return parse_entries(whole.is_map() ? whole.fields({"known-bad"})["known-bad"] : whole,
                         declared, cells, context);
}

}  // namespace graft
