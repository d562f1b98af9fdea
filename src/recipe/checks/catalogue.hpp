#pragma once

#include <cstdint>
#include <string_view>

#include "recipe/checks/cell.hpp"
#include "support/types.hpp"

// JSON lists of rows, and the catalogues of ROCm/ATOM as they are.
namespace graft {

/// A load to benchmark each model with.
struct Scenario {
    std::uint64_t input_length = 0;
    std::uint64_t output_length = 0;
    std::vector<std::uint64_t> concurrencies;
    double range_ratio = 0.8;
    std::string cadence = "nightly";
};

struct Catalogue {
    std::vector<CellFields> rows;
    /// The field that names a row; empty unless the catalogue is one of ATOM's.
    std::string id;
    /// Fields that a row may lack.
    Strings optional_fields;
    /// A benchmark catalogue's ways to serve a model, without any load.
    std::vector<CellFields> variants;
    /// The conditions that hold wherever `where` does not name their field.
    FieldFilter usual;

    /// `scenarios`, if there are any, take the place of a benchmark catalogue's own.
    static Catalogue parse(std::string_view json, std::string_view what,
                           const std::vector<Scenario>& scenarios);
};

}  // namespace graft
