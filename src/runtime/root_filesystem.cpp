#include "runtime/root_filesystem.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <ranges>
#include <set>

#include "store/intake.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

class Overlay final : public RootFilesystem {
public:
    /// `lower` lists the top layer first.
    Overlay(std::vector<fs::path> lower, const WritableLayer& changes, const Sandbox& sandbox)
        : directory_(changes.directory), mount_point_(make("root")) {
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

    fs::path directory_;
    fs::path mount_point_;
    std::vector<Fd> held_;
};

}  // namespace

void unpack_image(const std::vector<Layer>& layers, const Sandbox& sandbox, Workspace& workspace) {
    prepare_layers(layers, {.tree = sandbox.tree_format()}, workspace);
}

std::unique_ptr<RootFilesystem> mount_image(const std::vector<Layer>& layers,
                                            const WritableLayer& changes, const Sandbox& sandbox,
                                            Workspace& workspace) {
    unpack_image(layers, sandbox, workspace);
    // overlayfs refuses a directory twice. A repeated layer's top copy hides all of the others.
    std::vector<fs::path> lower;
    std::set<Digest> seen;
    for (const Layer& layer : std::views::reverse(layers)) {
        if (seen.insert(layer.diff_id).second) {
            lower.push_back(
                workspace.store().trees().path_of(layer.diff_id, sandbox.tree_format()));
        }
    }
    return std::make_unique<Overlay>(std::move(lower), changes, sandbox);
}

}  // namespace graft
