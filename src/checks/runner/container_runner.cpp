#include <algorithm>
#include <functional>
#include <mutex>

#include "checks/cell/timing.hpp"
#include "checks/runner/check_runner.hpp"
#include "checks/runner/tools.hpp"
#include "lazy/profile_book.hpp"
#include "runtime/idle_container.hpp"
#include "store/image_files.hpp"
#include "store/intake.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// Plans each user's rights once for all cells, since that takes a walk over the whole image.
class RightsByUser {
public:
    RightsByUser(const Image& image, const TreeFormat& format, Workspace& workspace)
        : image_(&image), format_(&format), workspace_(&workspace) {}

    const UserRights& of(const Account& account) {
        const std::scoped_lock lock(mutex_);
        if (!files_) {
            // A lazy layer is just what its index says. Any other's index has to be its own.
            const auto is_unpacked = [&](const Layer& layer) {
                return !source_unless_unpacked(layer, *format_, *workspace_);
            };
            prepare_layers(filtered(image_->layers, is_unpacked), {.proof = true}, *workspace_);
            files_.emplace(image_->layers, *workspace_);
        }
        return planned_
            .try_emplace({account.owner.uid, account.owner.gid, account.groups}, files_->view(),
                         account)
            .first->second;
    }

private:
    using Ids = std::tuple<std::uint32_t, std::uint32_t, std::vector<std::uint32_t>>;

    const Image* image_;
    const TreeFormat* format_;
    Workspace* workspace_;
    std::mutex mutex_;
    std::optional<ImageFiles> files_;
    std::map<Ids, UserRights> planned_;
};

ContainerRequest container_for(const RunnerRequest& request) {
    ContainerRequest wanted = request_for(*request.check, *request.container);
    wanted.options = options_for(*request.container, request.check->gpu);
    wanted.devices = request.share->devices();
    wanted.default_network = NetworkAccess::Loopback;
    wanted.place_volumes = [&request](const Owner& owner) {
        std::vector<Volume> volumes = request.mounts->place(
            request.check->within(*request.container).mounts, request.directory / "mounts", owner);
        volumes.push_back(tools_volume(request.tools));
        return volumes;
    };
    return wanted;
}

/// What the cells of one image share.
struct CheckedImage {
    CheckedImage(const Image& given, const Sandbox& entered, Workspace& opened)
        : image(&given),
          sandbox(&entered),
          workspace(&opened),
          rights(given, entered.tree_format(), opened) {
        if (prepare_to_run(given, entered, opened)) {
            profiles.emplace(given, opened);
        }
    }

    std::unique_ptr<RootFilesystem> mount_for(const RunnerRequest& request) {
        const auto known = profiles ? profiles->find(request.check->name) : std::nullopt;
        const bool is_timed = request.files != FilesAtStart::None || (known && known->is_timed);
        const bool is_long = known ? known->is_long : may_be_long(*request.check);
        if (request.files == FilesAtStart::All || (is_timed && is_long)) {
            unpack_image(image->layers, *sandbox, *workspace);
        }
        Serving serving;
        if (profiles) {
            serving.profile = known ? known->reads : profiles->all();
        }
        auto files =
            mount_image(image->layers, {.directory = request.directory, .is_throw_away = true},
                        std::move(serving), *sandbox, *workspace);
        if (files->server() != nullptr && is_timed) {
            files->server()->await_prefetch();
        }
        return files;
    }

    const Image* image;
    const Sandbox* sandbox;
    Workspace* workspace;
    RightsByUser rights;
    /// There is no book if all layers were unpacked from the start.
    std::optional<ProfileBook> profiles;
};

class ContainerRunner final : public CheckRunner {
public:
    ContainerRunner(const RunnerRequest& request, CheckedImage& checked)
        : check_(request.check),
          checked_(&checked),
          container_(checked.mount_for(request), checked.image->config.settings(),
                     container_for(request), *checked.sandbox, *checked.workspace,
                     std::bind_front(&RightsByUser::of, &checked.rights)) {}

    ProcessExit run(const CheckCommand& command, Sink& output, Sink& errors) override {
        return container_.run(
            command.arguments, command.env,
            {.output = {.sink = &output}, .errors = {.sink = &errors}, .timeout = command.timeout});
    }

    [[nodiscard]] RootedDirectory root() override { return container_.root(); }
    [[nodiscard]] ImagePath workdir() const override { return container_.process().workdir; }
    [[nodiscard]] fs::path tools() const override { return kToolsDirectory; }

    [[nodiscard]] const LayerServer* server() const override { return container_.server(); }

    void record_profile(const RunSummary& run) override {
        auto& profiles = checked_->profiles;
        if (!profiles) {
            return;
        }
        const CheckProfile before =
            profiles->find(check_->name).value_or(CheckProfile{.is_long = may_be_long(*check_)});
        const auto reads = server() != nullptr ? server()->finish() : std::nullopt;
        CheckProfile now{.reads = reads.value_or(before.reads),
                         .is_long = run.was_long,
                         .is_timed = run.reported_times};
        // A run that ended early, or one cell of a matrix, shows only a part of what the check
        // does.
        if (!run.has_passed || !check_->cell.empty()) {
            now = {.reads = merged(now.reads, before.reads),
                   .is_long = now.is_long || before.is_long,
                   .is_timed = now.is_timed || before.is_timed};
        }
        profiles->record(check_->name, now);
    }

private:
    const Check* check_;
    CheckedImage* checked_;
    IdleContainer container_;
};

}  // namespace

ContainerRequest request_for(const Check& cell, const ContainerSettings& container) {
    return {.options = container.options,
            .env = container.env,
            .cell_env = cell.env,
            .workdir = cell.workdir};
}

RunnerMaker in_containers(const Image& image, const Sandbox& sandbox, Workspace& workspace) {
    // Preparing now makes a failed download an error of the command, not a result of each check.
    return [checked = std::make_shared<CheckedImage>(image, sandbox, workspace)](
               const RunnerRequest& request) {
        return std::make_unique<ContainerRunner>(request, *checked);
    };
}

IdMapping mapping_for_checks(const Suite& suite) {
    return mapping_for(
        options_for(suite.container, std::ranges::any_of(suite.checks, &Check::gpu)));
}

}  // namespace graft
