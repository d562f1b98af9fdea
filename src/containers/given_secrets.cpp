#include "containers/given_secrets.hpp"

#include <fmt/core.h>

#include "support/error.hpp"
#include "support/os/atomic_file.hpp"
#include "support/secrets/secret_text.hpp"
#include "support/text/strings.hpp"

namespace graft {

void GivenSecrets::note_declared(const EnvList& secrets) const {
    for (const auto& [name, value] : secrets) {
        note(value, name);
    }
}

void GivenSecrets::note_variables(const EnvList& variables) const {
    for (const auto& [name, value] : variables) {
        if (looks_secret(name, value) || !find_url_secrets(value).empty()) {
            note(value, fmt::format("{}={}", name, value));
        }
    }
}

/// The file is named by the value's digest, so several processes can note secrets with no lock.
void GivenSecrets::note(std::string_view value, const std::string& entry) const {
    const fs::path file = directory_ / Digest::of(value).hex();
    if (value.size() >= kShortestSecret && !path_exists(file)) {
        make_directories(directory_);
        replace_file(file, entry, Durability::Synced);
    }
}

void GivenSecrets::add_to(LeakSearch& search) const {
    for (const std::string& file : list_directory_if_present(directory_)) {
        const auto digest = Digest::try_parse_hex(file);
        if (!digest) {
            continue;
        }
        const std::string text = read_file(directory_ / file);
        const Cut entry = cut(text, "=");
        const std::string name(entry.before);
        if (entry.found) {
            search.add_if_secret(name, entry.after);
        } else if (const auto value = environment_variable(name.c_str());
                   value && Digest::of(*value) == *digest) {
            search.add(name, *value);
        } else {
            throw Error::bad_input(
                "the container had the secret {}, so its files must be searched for it", name)
                .with_hint(
                    "set that variable to the value it had, or take files out with 'graft cp'");
        }
    }
}

}  // namespace graft
