#pragma once

#include "lazy/access_profile.hpp"
#include "store/workspace.hpp"

namespace graft {

/// The command that a layer server runs as. It is no command for users.
inline constexpr const char* kServeCommand = "serve-layers";
inline constexpr std::string_view kServerIsReady = "ready\n";

/// What a container's layer server keeps in that container's directory.
struct ServerFiles {
    fs::path directory;

    [[nodiscard]] fs::path plan() const { return directory / "server-plan"; }
    [[nodiscard]] fs::path status() const { return directory / "server-status"; }
    /// The server writes the container's `AccessProfile` here as it ends.
    [[nodiscard]] fs::path reads() const { return directory / "server-reads"; }
    /// Each lazy layer is a directory in this mount, named by its position in the plan.
    [[nodiscard]] fs::path mount_point() const { return directory / "served"; }
};

struct PlannedLayer {
    Descriptor blob;
    Digest diff_id;
    /// The places are as a user would spell them. `sharer` is empty for the store's own index.
    std::string home;
    std::string sharer;
    /// A layer that is unpacked is not served, but it may hide files that a profile names.
    bool is_served = false;

    static PlannedLayer of(const Layer& layer, const std::optional<LazySource>& source);
    [[nodiscard]] LazySource open(Workspace& workspace) const;
};

/// What a container asks of its server, besides its layers.
struct Serving {
    AccessProfile profile;
    /// A container that outlasts its command line gives this time. Once it has fetched nothing for
    /// that long, the server unpacks the layers whole.
    std::optional<int> quiet_seconds_before_filling;
};

struct ServerPlan {
    TreeFormat format;
    /// The bottom layer comes first.
    std::vector<PlannedLayer> layers;
    Serving serving;

    void save(const fs::path& file) const;
    static ServerPlan load(const fs::path& file);
};

}  // namespace graft
