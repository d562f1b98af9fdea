#pragma once

#include <set>

#include "recipe/checks/suite.hpp"
#include "recipe/sections.hpp"

namespace graft {

/// Gives a suite the files that it names.
class SuiteFiles : NonMovable {
public:
    virtual ~SuiteFiles() = default;

    /// `from` is spelled as in the recipe.
    virtual std::string read(const std::string& from) = 0;
    virtual void warn(const std::string& message) = 0;
};

struct SuiteContext {
    /// The scope of the recipe's look-ups, to which each cell adds its fields.
    Scope* scope = nullptr;
    fs::path directory;
    Strings shell;
    /// If `files` is null, a check whose matrix is in a file gets just its name and `gpu`.
    SuiteFiles* files = nullptr;

    void warn(const Value& about, const std::string& message) const;
};

/// Fills in everything but `Suite::architectures`.
Suite parse_suite(const Fields& recipe, SuiteContext context, Mistakes& mistakes);
/// Drops the features that follow a colon, as in "gfx942:xnack-".
Strings parse_architectures(const Value& list);

Strings parse_shell(const Value& container);
ContainerSettings parse_container(const Value& map, const SuiteContext& context);
std::vector<CheckMount> parse_mounts(const Value& list, const SuiteContext& context);
/// Parses one cell, whose fields must be in the scope.
Check parse_check(const Fields& fields, const SuiteContext& context);
std::vector<MetricRule> parse_metrics(const Value& list);

using FieldNames = std::set<std::string>;

struct Matrix {
    /// Each cell's id and fields.
    std::vector<std::pair<std::string, CellFields>> cells;
    /// The names come from all rows, even those that were not chosen.
    FieldNames field_names;
};

/// Gives nothing if the matrix is in a file and the context has no `files`.
std::optional<Matrix> parse_matrix(const Value& value, const SuiteContext& context);
/// `known` is null if the fields are not known yet.
FieldFilter parse_filter(const Value& map, const FieldNames* known);

/// The fields of every check that a recipe has, even one that `if` leaves out.
using DeclaredChecks = std::map<std::string, std::optional<FieldNames>>;

std::vector<KnownBad> parse_known_bad(const Value& value, const DeclaredChecks& declared,
                                      const std::vector<Check>& cells, const SuiteContext& context);

}  // namespace graft
