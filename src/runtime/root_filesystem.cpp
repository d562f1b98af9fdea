#include "runtime/root_filesystem.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <set>

#include "store/intake.hpp"
#include "store/lazy/lazy_source.hpp"
#include "store/shared_indexes.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

class Overlay final : public RootFilesystem {
public:
    /// `lower` lists the top layer first.
    Overlay(std::vector<fs::path> lower, std::unique_ptr<LayerServer> server,
            const WritableLayer& changes, const Sandbox& sandbox)
        : server_(std::move(server)), directory_(changes.directory), mount_point_(make("root")) {
        if (lower.empty()) {
            lower.push_back(make("empty"));
        }
        const auto lower_names = transformed(lower, std::bind_front(&Overlay::short_name, this));
        // With index, metacopy or redirect_dir on, the upper directory would lack some changes.
        const std::string options =
            fmt::format("lowerdir={},upperdir={},workdir={},index=off,{}", join(lower_names, ":"),
                        short_name(make("upper")), short_name(make("work")),
                        sandbox.is_real_root() ? "metacopy=off,redirect_dir=off" : "userxattr");
        if (options.size() >= kMaxOptionsLength) {
            throw Error::bad_input("{} layers are too many to mount", lower.size())
                .with_hint(
                    "use an image with fewer layers; 'docker export' and 'docker import' make one");
        }
        // "volatile" spares the unmount a sync of the whole file system, for writes that are about
        // to be thrown away. Linux has it from 5.10.
        const bool mounted =
            (changes.is_throw_away && try_mount(options + ",volatile")) || try_mount(options);
        held_.clear();
        if (!mounted) {
            throw Error::failed("cannot mount overlayfs: {}",
                                std::generic_category().message(errno))
                .with_hint(
                    "put GRAFT_HOME on a local file system such as ext4 or xfs, and not on overlayfs or NFS; "
                    "without root it also takes Linux 5.11");
        }
    }

    ~Overlay() override { umount2(mount_point_.c_str(), MNT_DETACH); }

    [[nodiscard]] fs::path path() const override { return mount_point_; }
    [[nodiscard]] const LayerServer* server() const override { return server_.get(); }

private:
    static constexpr std::size_t kMaxOptionsLength = 4080;

    [[nodiscard]] fs::path make(const char* name) const {
        fs::path path = directory_ / name;
        if (!path_exists(path)) {
            make_directories(path);
            // The upper directory gives its mode to the container's root, whatever our umask is.
            checked(chmod(path.c_str(), 0755), "set the mode of", path.native());
        }
        return path;
    }

    /// The options must fit in one page, and cannot hold a path's commas or colons.
    std::string short_name(const fs::path& directory) {
        held_.push_back(open_file(directory, O_PATH | O_DIRECTORY));
        return fmt::format("/proc/self/fd/{}", held_.back().get());
    }

    [[nodiscard]] bool try_mount(const std::string& options) const {
        return mount("overlay", mount_point_.c_str(), "overlay", 0, options.c_str()) == 0;
    }

    std::unique_ptr<LayerServer> server_;
    fs::path directory_;
    fs::path mount_point_;
    std::vector<Fd> held_;
};

/// Returns null, with all layers unpacked, if none is left to serve or the server cannot start.
std::unique_ptr<LayerServer> serve_or_unpack(const std::vector<Layer>& layers,
                                             const ServerFiles& files, const ServerPlan& plan,
                                             Workspace& workspace) {
    if (std::ranges::any_of(plan.layers, &PlannedLayer::is_served)) {
        try {
            return std::make_unique<LayerServer>(files, plan, workspace.store(),
                                                 workspace.reporter().totals());
        } catch (const Error& error) {
            workspace.reporter().note("unpacking all layers: {}", error.what());
            prepare_layers(layers, {.tree = plan.format}, workspace);
        }
    }
    remove_tree(files.status());  // of the container's last start
    return nullptr;
}

}  // namespace

void RootFilesystem::require_all_files_read() const {
    if (const auto fault = server() != nullptr ? server()->watch().fault() : std::nullopt) {
        throw Error(ErrorKind::Failed, *fault,
                    "run it again, or add --no-lazy to fetch the image first");
    }
}

bool prepare_to_run(const Image& image, const Sandbox& sandbox, Workspace& workspace) {
    const TreeFormat& format = sandbox.tree_format();
    const auto is_missing = [&](const Layer& layer) {
        return layer.blob.size >= kSmallestLazyBlob &&
               !is_unpacked(layer, format, workspace.store());
    };
    // Even a whole pull gains from checkpoints.
    IndexSearch(filtered(image.layers, is_missing), workspace).look_for(image);
    prepare_layers(image.layers, {.tree = format, .may_be_lazy = true}, workspace);
    return std::ranges::any_of(image.layers, is_missing);
}

void unpack_image(const std::vector<Layer>& layers, const Sandbox& sandbox, Workspace& workspace) {
    prepare_layers(layers, {.tree = sandbox.tree_format()}, workspace);
}

std::unique_ptr<RootFilesystem> mount_image(const std::vector<Layer>& layers,
                                            const WritableLayer& changes, Serving serving,
                                            const Sandbox& sandbox, Workspace& workspace) {
    ServerPlan plan{.format = sandbox.tree_format(), .serving = std::move(serving)};
    prepare_layers(layers, {.tree = plan.format, .may_be_lazy = true}, workspace);
    for (const Layer& layer : layers) {
        plan.layers.push_back(
            PlannedLayer::of(layer, source_unless_unpacked(layer, plan.format, workspace)));
    }
    auto server = serve_or_unpack(layers, {.directory = changes.directory}, plan, workspace);
    // overlayfs refuses a directory twice. A repeated layer's top copy hides all of the others.
    std::vector<fs::path> lower;
    std::set<Digest> seen;
    for (std::size_t i = layers.size(); i-- > 0;) {
        if (seen.insert(layers[i].diff_id).second) {
            lower.push_back(
                server && plan.layers[i].is_served
                    ? server->directory_of(i)
                    : workspace.store().trees().path_of(layers[i].diff_id, plan.format));
        }
    }
    return std::make_unique<Overlay>(std::move(lower), std::move(server), changes, sandbox);
}

}  // namespace graft
