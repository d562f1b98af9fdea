#pragma once

#include "recipe/step.hpp"
#include "runtime/sandbox.hpp"
#include "support/masking.hpp"
#include "support/progress.hpp"

namespace graft {

/// The secrets of one command. Those that are files are in memory, and only while this lives.
class StepSecrets : Pinned {
public:
    /// `given` is `--secret`, by id. `directory` is made if it is needed.
    StepSecrets(const RunStep& step, const std::map<std::string, std::string>& given,
                const fs::path& directory, const Sandbox& sandbox, Reporter& reporter);

    [[nodiscard]] const EnvList& variables() const { return variables_; }
    [[nodiscard]] const std::vector<Volume>& volumes() const { return volumes_; }
    [[nodiscard]] const Secrets& masks() const { return masks_; }

    /// Throws if the command wrote one of a recipe's secrets into a file. A Dockerfile may do that,
    /// as Docker lets it, and gets a warning.
    void look_for_leaks(const LayerMembers& changes, Reporter& reporter) const;

private:
    struct Value {
        std::string name;
        std::string text;
        bool is_mounted = false;
    };

    class Tmpfs : Pinned {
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
    Secrets masks_;
    std::vector<Value> values_;
    std::optional<Tmpfs> tmpfs_;
};

}  // namespace graft
