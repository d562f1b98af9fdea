#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/output/page.hpp"
#include "triage/triage.hpp"

namespace graft {

/// A table of the findings, and the details of each. `facts` are about the night.
Page page_of(const std::vector<TriageFinding>& findings, Facts facts);

void to_json(nlohmann::json& json, const TriageFinding& finding);

}  // namespace graft
