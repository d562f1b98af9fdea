#include <fmt/core.h>

#include <algorithm>

#include "recipe/checks/catalogue.hpp"
#include "recipe/checks/parsers.hpp"
#include "recipe/host_paths.hpp"
#include "recipe/keys/keys.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

using Rows = std::vector<CellFields>;

CellFields row_of(const Value& map) {
    CellFields row;
    for (const Value& entry : map.entries()) {
        row[entry.key()] = {.text = entry.text()};
    }
    return row;
}

Catalogue listed_rows(const Value& list) {
    return {.rows = transformed(list.items(), row_of)};
}

std::vector<Scenario> parse_scenarios(const Value& list) {
    const auto count = [](const Value& source, const std::string& text) {
        if (const auto number = parse_unsigned(text)) {
            return *number;
        }
        throw source.error("'{}' must be a whole number, not '{}'", source.key(), text);
    };
    std::vector<Scenario> scenarios;
    for (const Value& item : list.items()) {
        const Fields fields = keys::kScenario.read(item);
        Scenario& scenario = scenarios.emplace_back(
            Scenario{.input_length = count(fields["isl"], fields.require("isl").text()),
                     .output_length = count(fields["osl"], fields.require("osl").text())});
        for (const std::string& word : fields.require("concurrency").words()) {
            scenario.concurrencies.push_back(count(fields["concurrency"], word));
        }
        if (const auto ratio = fields.find("random_range_ratio")) {
            scenario.range_ratio = ratio->number();
        }
    }
    return scenarios;
}

Catalogue read_catalogue(const Value& from, const std::vector<Scenario>& scenarios,
                         SuiteFiles& files) {
    const std::string name = host_path(from);
    return from.blamed([&] {
        const std::string text = files.read(name);
        if (!name.ends_with(".yaml") && !name.ends_with(".yml")) {
            return Catalogue::parse(text, name, scenarios);
        }
        if (!scenarios.empty()) {
            throw Error::bad_input("only a benchmark catalogue takes 'scenarios'");
        }
        const Scope scope{.file = name};
        return listed_rows(Value(parse_yaml(text, name), "a row", scope));
    });
}

void require_field(const std::string& field, const FieldNames& known, const Value& source) {
    if (!known.contains(field)) {
        throw source.error("no cell has the field '{}'", field)
            .with_hint(known.empty() ? "the check has no matrix"
                                     : suggest(field, {known.begin(), known.end()}));
    }
}

class MatrixBuilder {
public:
    MatrixBuilder(Catalogue catalogue, const Fields& settings, const SuiteContext& context)
        : rows_(std::move(catalogue.rows)), usual_(std::move(catalogue.usual)), context_(&context) {
        note_fields();
        id_fields_ = settings.find("id") ? settings["id"].texts() : usual_id(catalogue.id);
        names_.insert(catalogue.optional_fields.begin(), catalogue.optional_fields.end());
        const CellFields defaults = row_of(settings["defaults"]);
        for (CellFields& row : rows_) {
            row.insert(defaults.begin(), defaults.end());
        }
        note_fields();
        for (const std::string& field : id_fields_) {
            require_field(field, names_, settings["id"]);
        }
    }

    Matrix build(const Value& whole, const Fields& settings) && {
        std::vector<FieldFilter> wanted = filters(settings["where"]);
        require_names_exist(wanted, settings["where"]);
        wanted.resize(std::max<std::size_t>(wanted.size(), 1));
        for (FieldFilter& filter : wanted) {
            filter.insert(usual_.begin(), usual_.end());
            require_names_stay(filter, settings["where"]);
        }
        const Rows listed = rows_;
        for (const Value& item : settings["override"].items()) {
            apply_override(item);
        }
        Matrix matrix{.field_names = names_};
        std::set<std::string> ids;
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            if (!passes(wanted, listed[i])) {
                continue;
            }
            const std::string id = id_of(listed[i]);
            if (id.empty() || !ids.insert(id).second) {
                throw whole
                    .error("{}", id.empty() ? fmt::format("row {} has an empty id", i + 1)
                                            : fmt::format("two cells have the id '{}'", id))
                    .with_hint("name fields that tell them apart under 'id'");
            }
            matrix.cells.emplace_back(id, rows_[i]);
        }
        if (matrix.cells.empty()) {
            throw whole.error("the matrix has no cells")
                .with_hint("widen 'where', or leave the check out with 'if'");
        }
        return matrix;
    }

private:
    static bool passes(const std::vector<FieldFilter>& any_of, const CellFields& row) {
        return any_of.empty() || std::ranges::any_of(any_of, [&](const FieldFilter& filter) {
                   return filter_selects(filter, row);
               });
    }

    void note_fields() {
        for (const CellFields& row : rows_) {
            for (const auto& [name, field] : row) {
                names_.insert(name);
            }
        }
    }

    [[nodiscard]] Strings usual_id(const std::string& of_catalogue) const {
        for (const std::string& field : {of_catalogue, std::string("id"), std::string("name")}) {
            if (names_.contains(field)) {
                return {field};
            }
        }
        return {names_.begin(), names_.end()};
    }

    [[nodiscard]] std::string id_of(CellFields row) const {
        Strings parts = transformed(id_fields_, [&](const auto& field) { return row[field].text; });
        std::erase(parts, "");
        return join(parts, "/");
    }

    [[nodiscard]] std::vector<FieldFilter> filters(const Value& list) const {
        std::vector<FieldFilter> parsed;
        for (const Value& item : list.items()) {
            for (const auto& [field, globs] : parsed.emplace_back(parse_filter(item, &names_))) {
                require_one_spelling(field, item);
            }
        }
        return parsed;
    }

    /// A row that spells the field otherwise would match no filter, and so drop out.
    void require_one_spelling(const std::string& field, const Value& source) const {
        for (const std::string& name : names_) {
            if (name != field && canonical_value(name) == canonical_value(field)) {
                throw source.error("some rows have the field '{}', and others '{}'", field, name)
                    .with_hint("spell it in one way");
            }
        }
    }

    /// A model that upstream has renamed must not drop out of the gate unnoticed.
    void require_names_exist(const std::vector<FieldFilter>& wanted, const Value& source) const {
        for (const FieldFilter& filter : wanted) {
            for (const auto& [field, globs] : filter) {
                for (const std::string& glob : globs) {
                    require_exists(field, glob, source);
                }
            }
        }
    }

    void require_exists(const std::string& field, const std::string& glob,
                        const Value& source) const {
        std::vector<std::string_view> values;
        for (const CellFields& row : rows_) {
            if (filter_selects({{field, {glob}}}, row)) {
                return;
            }
            if (row.contains(field) && !contains(values, row.at(field).text)) {
                values.emplace_back(row.at(field).text);
            }
        }
        const std::string problem = fmt::format("no row has the {} '{}'", field, glob);
        if (is_name(field, glob)) {
            throw source.error("{}", problem).with_hint(suggest(glob, values));
        }
        context_->warn(source, problem);
    }

    [[nodiscard]] bool is_name(const std::string& field, const std::string& glob) const {
        return !has_wildcards(glob) &&
               (contains(id_fields_, field) ||
                is_one_of(field, {"model_name", "model_path", "display", "prefix"}));
    }

    /// A model that upstream has moved to another kind or cadence must not drop out unnoticed.
    void require_names_stay(const FieldFilter& filter, const Value& source) const {
        FieldFilter kinds = filter;
        std::erase_if(kinds,
                      [&](const auto& condition) { return !usual_.contains(condition.first); });
        for (const auto& [field, globs] : usual_.empty() ? FieldFilter() : filter) {
            for (const std::string& glob : globs) {
                const auto stays = [&,
                                    named = FieldFilter{{field, {glob}}}](const CellFields& row) {
                    return filter_selects(named, row) && filter_selects(kinds, row);
                };
                if (is_name(field, glob) && std::ranges::none_of(rows_, stays)) {
                    throw source
                        .error("the {} '{}' has no cell of this bench_kind and cadence", field,
                               glob)
                        .with_hint("leave it out, or name its own in 'where'");
                }
            }
        }
    }

    void apply_override(const Value& item) {
        const Fields fields = keys::kOverride.read(item);
        const std::vector<FieldFilter> wanted = filters(fields["where"]);
        const CellFields replaced = row_of(fields["set"]);
        const CellFields appended = row_of(fields["append"]);
        bool matched = false;
        for (CellFields& row : rows_) {
            if (passes(wanted, row)) {
                matched = true;
                change(row, replaced, appended);
            }
        }
        if (!matched) {
            context_->warn(item, "this override matches no row");
        }
        note_fields();
    }

    static void change(CellFields& row, const CellFields& replaced, const CellFields& appended) {
        for (const auto& [name, field] : replaced) {
            row[name] = field;
        }
        for (const auto& [name, field] : appended) {
            const std::string old(trim(row[name].text));
            const std::string_view separator = name == "env" || name == "env_vars" ? "\n" : " ";
            row[name] = {.text = old.empty() ? field.text
                                             : fmt::format("{}{}{}", old, separator, field.text)};
        }
    }

    Rows rows_;
    FieldFilter usual_;
    const SuiteContext* context_;
    FieldNames names_;
    Strings id_fields_;
};

}  // namespace

FieldFilter parse_filter(const Value& map, const FieldNames* known) {
    FieldFilter filter;
    for (const Value& entry : map.entries()) {
        if (known != nullptr) {
            require_field(entry.key(), *known, entry);
        }
        filter[entry.key()] = entry.words();
    }
    return filter;
}

std::optional<Matrix> parse_matrix(const Value& value, const SuiteContext& context) {
    const Fields settings = value.is_list() ? Fields(value, {}) : keys::kMatrix.read(value);
    const Value from = value.is_list() ? value : settings.require("from");
    const std::vector<Scenario> scenarios = parse_scenarios(settings["scenarios"]);
    if (from.is_list() && !scenarios.empty()) {
        throw settings["scenarios"].error("only a benchmark catalogue takes 'scenarios'");
    }
    if (!from.is_list() && context.files == nullptr) {
        return std::nullopt;
    }
    return MatrixBuilder(
               from.is_list() ? listed_rows(from) : read_catalogue(from, scenarios, *context.files),
               settings, context)
        .build(value, settings);
}

}  // namespace graft
