#include "dockerfile/variables.hpp"

#include "dockerfile/words.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

bool is_proxy(const std::string& name) {
    return is_one_of(to_lower(name),
                     {"http_proxy", "https_proxy", "ftp_proxy", "no_proxy", "all_proxy"});
}

}  // namespace

BuildArguments::BuildArguments(Parameters given, const Platform& platform,
                               const std::string& target, char escape)
    : given_(std::move(given)),
      globals_{{"TARGETSTAGE", target.empty() ? "default" : target}},
      escape_(escape) {
    for (const auto& [role, each] :
         {std::pair("TARGET", platform), std::pair("BUILD", Platform::host())}) {
        const std::string prefix = role;
        globals_.insert(globals_.end(), {{prefix + "PLATFORM", each.str()},
                                         {prefix + "OS", each.os},
                                         {prefix + "ARCH", each.architecture},
                                         {prefix + "VARIANT", each.variant}});
    }
}

std::string BuildArguments::expand(const std::string& word, const EnvList& variables) const {
    return expand_word(word, escape_, look_up_in(variables));
}

VariableLookUp BuildArguments::look_up_in(const EnvList& variables) const {
    return [this, &variables](const std::string& name) {
        auto value = find_variable(variables, name);
        require_size_within(looked_up_ += value ? value->size() : 0, 4 * kMiB,
                            "what its variables expand to");
        return value;
    };
}

EnvList BuildArguments::declare(const Instruction& arg, const EnvList& variables) {
    EnvList set;
    for (const std::string& word : arg.words) {
        const Cut parts = cut(word, "=");
        const std::string name(parts.before);
        // BuildKit takes each word of a trailing comment for a name, and real files have those.
        if (parts.found && !is_word(name, "_.-")) {
            throw Error::bad_input("'{}' is not an argument's name", name);
        }
        declared_.insert(name);
        if (given_.contains(name)) {
            set.emplace_back(name, given_.at(name));
        } else if (parts.found) {
            set.emplace_back(name, expand(std::string(parts.after), overlay_env(variables, set)));
        } else if (const auto global = find_variable(globals_, name)) {
            set.emplace_back(name, *global);
        }
    }
    return set;
}

EnvList BuildArguments::proxies() const {
    return filtered(EnvList(given_.begin(), given_.end()),
                    [](const auto& each) { return is_proxy(each.first); });
}

Strings BuildArguments::unused() const {
    Strings names;
    for (const auto& [name, value] : given_) {
        if (!declared_.contains(name) && !is_proxy(name)) {
            names.push_back(name);
        }
    }
    return names;
}

}  // namespace graft
