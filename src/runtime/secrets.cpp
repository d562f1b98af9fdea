#include "runtime/secrets.hpp"

#include <fmt/core.h>

#include <set>

#include "support/text/strings.hpp"

namespace graft {

EnvList secret_variables(const std::vector<std::string>& names) {
    EnvList variables;
    for (const std::string& name : names) {
        if (const auto value = environment_variable(name.c_str())) {
            variables.emplace_back(name, *value);
        }
    }
    return variables;
}

void warn_of_unset_secrets(const std::vector<std::string>& names, Reporter& reporter) {
    for (const std::string& name : std::set(names.begin(), names.end())) {
        if (!environment_variable(name.c_str())) {
            reporter.warn(fmt::format("the secret {} is not set here", name));
        }
    }
}

}  // namespace graft
