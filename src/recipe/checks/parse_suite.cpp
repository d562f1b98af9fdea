

#include "recipe/checks/parsers.hpp"
#include "recipe/keys/keys.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// Puts a cell's fields in scope, in place of the last cell's.
void set_cell(Scope& scope, const std::string& id, const CellFields& row, const FieldNames& all) {
    scope.cell = id;
    scope.absent.clear();
    std::erase_if(scope.names, [](const auto& name) { return name.first.starts_with("matrix."); });
    for (const std::string& name : all) {
        if (row.contains(name)) {
            scope.names["matrix." + name] = row.at(name).text;
        } else {
            scope.absent.insert("matrix." + name);
        }
    }
}

/// Returns the names of the cells' fields, if they are known.
std::optional<FieldNames> add_cells(const Fields& fields, const SuiteContext& context,
                                    std::vector<Check>& cells) {
    if (!fields.find("matrix")) {
        if (fields.enabled()) {
            cells.push_back(parse_check(fields, context));
        }
        return FieldNames();
    }
    const std::optional<Matrix> matrix = parse_matrix(fields["matrix"], context);
    if (!matrix) {
        cells.push_back({.name = fields["name"].text(),
                         .gpu = fields.find("smoke") || fields.find("gpus") ||
                                fields["gpu"].mentions("matrix.") || fields.flag_or("gpu", false)});
        return std::nullopt;
    }
    for (const char* reserved : {"check", "cell", "cells", "where", "require_gpu"}) {
        if (matrix->field_names.contains(reserved)) {
            throw fields["matrix"]
                .error("a field cannot be named '{}'", reserved)
                .with_hint("'graft matrix' uses that name; choose another");
        }
    }
    for (const auto& [id, row] : matrix->cells) {
        set_cell(*context.scope, id, row, matrix->field_names);
        if (fields.enabled()) {
            Check& cell = cells.emplace_back(parse_check(fields, context));
            cell.cell = id;
            cell.fields = row;
        }
    }
    set_cell(*context.scope, "", {}, {});
    return matrix->field_names;
}

void add_check(const Value& item, const SuiteContext& context, DeclaredChecks& declared,
               std::vector<Check>& cells) {
    const Fields fields = keys::kCheck.read(item);
    if (!fields["if"].mentions("matrix.") && !fields.enabled()) {
        declared.try_emplace(fields["name"].text());
        return;
    }
    const std::string name = fields.require("name").nonempty_text();
    constexpr std::size_t kLongestName = 80;
    if (name.size() > kLongestName) {
        throw fields["name"]
            .error("a check's name may have 80 bytes at most")
            .with_hint("shorten it");
    }
    if (contains(cells, name, &Check::name)) {
        throw item.error("two checks are named '{}'", name).with_hint("rename one");
    }
    declared[name] = add_cells(fields, context, cells);
}

}  // namespace

void SuiteContext::warn(const Value& about, const std::string& message) const {
    if (files != nullptr) {
        files->warn(about.where() + ": " + message);
    }
}

Suite parse_suite(const Fields& recipe, SuiteContext context, Mistakes& mistakes) {
    Suite suite;
    mistakes.attempt(recipe["container"], [&] {
        context.shell = parse_shell(recipe["container"]);
        suite.container = parse_container(recipe["container"], context);
    });
    DeclaredChecks declared;
    bool has_all_checks = true;
    for (const Value& item : recipe["checks"].items()) {
        if (!mistakes.attempt(item, [&] { add_check(item, context, declared, suite.checks); })) {
            set_cell(*context.scope, "", {}, {});
            suite.checks.emplace_back();  // so that `require-gpus` does not miss a gate as well
            has_all_checks = false;
        }
    }
    // An entry for a broken check would seem to be about none.
    if (has_all_checks) {
        mistakes.attempt(recipe["known-bad"], [&] {
            suite.known_bad = parse_known_bad(recipe["known-bad"], declared, suite.checks, context);
        });
    }
    return suite;
}

}  // namespace graft
