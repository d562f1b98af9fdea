

#include "recipe/checks/parsers.hpp"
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

}  // namespace

void SuiteContext::warn(const Value& about, const std::string& message) const {
    if (files != nullptr) {
        files->warn(about.where() + ": " + message);
    }
}

Suite parse_suite(const Fields& recipe, SuiteContext context) {
    context.shell = parse_shell(recipe["container"]);
    Suite suite{.container = parse_container(recipe["container"], context)};
    DeclaredChecks declared;
    for (const Value& item : recipe["checks"].items()) {
        const Fields fields =
            item.fields({"name",  "run",      "env",     "workdir", "timeout", "gate",   "gpu",
                         "gpus",  "smoke",    "audit",   "if",      "matrix",  "mounts", "secrets",
                         "setup", "teardown", "metrics", "junit",   "keep",    "profile"});
        if (!fields["if"].mentions("matrix.") && !fields.enabled()) {
            declared.try_emplace(fields["name"].text());
            continue;
        }
        const std::string name = fields.require("name").nonempty_text();
        constexpr std::size_t kLongestName = 80;
        if (name.size() > kLongestName) {
            throw fields["name"]
                .error("a check's name may have 80 bytes at most")
                .with_hint("shorten it");
        }
        if (contains(suite.checks, name, &Check::name)) {
            throw item.error("two checks are named '{}'", name).with_hint("rename one");
        }
        declared[name] = add_cells(fields, context, suite.checks);
    }
    suite.known_bad = parse_known_bad(recipe["known-bad"], declared, suite.checks, context);
    return suite;
}

}  // namespace graft
