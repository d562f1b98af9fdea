#pragma once

#include "recipe/step.hpp"
#include "runtime/sandbox.hpp"
#include "support/progress.hpp"
#include "support/secrets/leak_search.hpp"
#include "support/secrets/masking.hpp"

namespace graft {

/// The secrets of one command. Secret files are kept in a tmpfs while this object lives.
class StepSecrets : NonMovable {
public:
    /// `given` is `--secret`, by id. `directory` is made if it is needed.
    StepSecrets(const RunStep& step, const std::map<std::string, std::string>& given,
                const fs::path& directory, const Sandbox& sandbox, Reporter& reporter);

    [[nodiscard]] const EnvList& variables() const { return variables_; }
    [[nodiscard]] const std::vector<Volume>& volumes() const { return volumes_; }
    /// The values include any tokens and URL logins that the command is given.
    [[nodiscard]] const LeakSearch& values() const { return values_; }

private:
    class Tmpfs : NonMovable {
    public:
        explicit Tmpfs(fs::path path);
        ~Tmpfs();

    private:
        fs::path path_;
    };

    void mount(const SecretMount& mount, const std::string& value, const fs::path& directory,
               const Sandbox& sandbox);

    EnvList variables_;
    std::vector<Volume> volumes_;
    LeakSearch values_;
    std::optional<Tmpfs> tmpfs_;
};

}  // namespace graft
