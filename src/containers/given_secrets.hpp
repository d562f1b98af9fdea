#pragma once

#include "containers/container.hpp"
#include "support/secrets/leak_search.hpp"

namespace graft {

/// The secrets that a container's processes got and that its record lacks. `commit` must look for
/// them, perhaps days later and from another shell.
class GivenSecrets {
public:
    explicit GivenSecrets(const Container& container)
        : directory_(container.directory() / "secrets") {}

    /// Keeps only names and digests, since a declared secret is never stored.
    void note_declared(const EnvList& secrets) const;
    /// Keeps the variables that look secret, as the record keeps the first process's.
    void note_variables(const EnvList& variables) const;

    /// Throws unless each declared secret is set here, to the value that the container got.
    void add_to(LeakSearch& search) const;

private:
    void note(std::string_view value, const std::string& entry) const;

    fs::path directory_;
};

}  // namespace graft
