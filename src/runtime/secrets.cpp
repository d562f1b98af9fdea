#include "runtime/secrets.hpp"

#include <set>

#include "support/text/strings.hpp"

namespace graft {

EnvList secret_variables(const Strings& names) {
    EnvList variables;
    for (const std::string& name : names) {
        if (const auto value = environment_variable(name.c_str())) {
            variables.emplace_back(name, *value);
        }
    }
    return variables;
}

void warn_of_unset_secrets(const Strings& names, Reporter& reporter) {
    for (const std::string& name : std::set(names.begin(), names.end())) {
        if (!environment_variable(name.c_str())) {
            reporter.warn("the secret {} is not set here", name);
        }
    }
}

}  // namespace graft
