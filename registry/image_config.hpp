#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "registry/descriptor.hpp"
#include "support/types.hpp"

namespace graft {

inline constexpr std::size_t kMaxConfigSize = 32 * kMiB;

/// Environment variables in order; a later one wins.
using EnvList = std::vector<std::pair<std::string, std::string>>;

/// Returns a variable's last value.
std::optional<std::string> find_variable(const EnvList& env, std::string_view name);

/// Sets each of `changes` in `env`, replacing a variable where it stands.
EnvList overlay_env(EnvList env, const EnvList& changes);

/// Like `overlay_env`, but a variable's own name, as in `PATH=/x:$PATH`, stands for its value so
/// far. An unset PATH is Docker's default, and any other unset variable is empty.
EnvList extend_env(EnvList env, const EnvList& changes);

/// How a container of an image starts.
struct RunSettings {
    EnvList env;
    std::string user;
    std::string workdir;
    Strings entrypoint;
    Strings cmd;
    Annotations labels;
    /// A signal's name such as "SIGINT"; empty for SIGTERM.
    std::string stop_signal;
    /// What runs a Dockerfile's shell text; empty for /bin/sh.
    Strings shell;
    /// The instructions that ONBUILD has left for the next Dockerfile.
    Strings triggers;

    /// The image's PATH, or the one that Docker gives an image without.
    [[nodiscard]] std::string search_path() const;
};

/// What Docker runs to learn whether a container works. Zero stands for Docker's default.
struct Healthcheck {
    /// Starts with "NONE", "CMD" or "CMD-SHELL".
    Strings test;
    std::chrono::nanoseconds interval{};
    std::chrono::nanoseconds timeout{};
    std::chrono::nanoseconds start_period{};
    std::chrono::nanoseconds start_interval{};
    std::int64_t retries = 0;
};

void to_json(nlohmann::json& json, const Healthcheck& check);

/// Changes to the run settings. What is absent stays as it is.
struct ConfigEdit {
    EnvList env;
    /// A label with no value is removed.
    std::map<std::string, std::optional<std::string>> labels;
    std::optional<std::string> user;
    std::optional<std::string> workdir;
    std::optional<Strings> entrypoint;
    std::optional<Strings> cmd;
    std::optional<Strings> shell;
    std::optional<std::string> stop_signal;
    std::optional<Healthcheck> healthcheck;
    std::optional<Strings> triggers;
    std::optional<std::string> author;
    /// Ports, such as "80/tcp", and volumes are added to the image's.
    Strings ports;
    Strings volumes;
};

/// An entry of an image's history, with the layer that it made, if any.
struct HistoryEntry {
    std::string created_by;
    std::optional<Digest> diff_id;
};

/// An image's config blob. Edits go through its JSON, so fields unknown to graft survive.
class ImageConfig {
public:
    static ImageConfig parse(std::string bytes);
    static ImageConfig empty(const Platform& platform);

    [[nodiscard]] ImageConfig edited(const ConfigEdit& edit) const;
    /// Appends layers and history. `created` becomes the time of the new entries and of the image.
    [[nodiscard]] ImageConfig extended(const std::vector<HistoryEntry>& entries,
                                       const std::string& created) const;

    [[nodiscard]] const std::string& bytes() const { return bytes_; }
    [[nodiscard]] const Platform& platform() const { return platform_; }
    /// The time is in RFC 3339 form, or empty if the image gives none.
    [[nodiscard]] const std::string& created() const { return created_; }
    [[nodiscard]] const RunSettings& settings() const { return settings_; }
    [[nodiscard]] const std::vector<Digest>& diff_ids() const { return diff_ids_; }

    /// Gives the history's line for each layer, which is empty if it has none.
    [[nodiscard]] Strings layer_history() const;

private:
    ImageConfig() = default;

    std::string bytes_;
    Platform platform_;
    std::string created_;
    RunSettings settings_;
    std::vector<Digest> diff_ids_;
};

}  // namespace graft
