// The prune commands of Docker's groups.

#include "cli/commands.hpp"
#include "cli/docker/filters.hpp"
#include "cli/docker/image_removal.hpp"
#include "cli/docker/units.hpp"
#include "cli/docker/volumes.hpp"
#include "containers/unused.hpp"
#include "runtime/volume_store.hpp"
#include "store/collect_garbage.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// One prune command, from its flags to its report.
class Pruning : NonMovable {
public:
    /// `keys` are the filters that the command takes.
    Pruning(CommandLine& line, std::vector<std::string_view> keys, Console& console)
        : console_(&console),
          filters_(line, "--filter KEY=VALUE",
                   "Remove only what fits, as with until=24h or label=NAME", std::move(keys)) {
        line.flag("-f,--force", "Do not ask first", force_);
    }

    /// Returns false if the user declines. `loss` completes "This will remove".
    bool begin(std::string_view loss) {
        if (!force_) {
            console_->echo(fmt::format(
                "WARNING! This will remove {}.\nAre you sure you want to continue? [y/N] ", loss));
            std::string answer(kKiB, '\0');
            answer.resize(standard_input()->read(answer));
            if (to_lower(trim(answer)) != "y") {
                console_->warn("nothing was removed; --force skips the question");
                return false;
            }
        }
        Sandbox::enter_for_deleting();
        workspace_ = std::make_unique<Workspace>(Store::default_home(), *console_);
        return true;
    }

    void remove_containers() {
        Strings ids;
        Container::clear_remains(home());
        for (const Container& container : Container::list(home())) {
            if (!container.exit_status() ||
                !admits(container.record().created, container.record().labels)) {
                continue;
            }
            if (const FileLock no_start = container.lock_start(); !container.process()) {
                freed_ += size_on_disk(container.directory());
                container.erase();
                ids.push_back(container.id());
            }
        }
        note_deleted("Containers", ids);
    }

    void remove_images(bool takes_named) {
        const std::vector<CatalogEntry> entries = workspace_->store().catalog().entries();
        std::set<Digest> spared =
            set_of(workspace_->store().images_of_containers(), &CatalogEntry::digest);
        for (const CatalogEntry& entry : entries) {
            if ((entry.is_name() && !takes_named) || !admits(entry)) {
                spared.insert(entry.digest);
            }
        }
        // Each goes by its digest, since another job may move a tag to a new image meanwhile.
        std::vector<Reference> doomed;
        for (const CatalogEntry& entry : entries) {
            if (!spared.contains(entry.digest)) {
                doomed.push_back({.repository = entry.name, .selector = {.digest = entry.digest}});
            }
        }
        if (!doomed.empty()) {
            const RemovedImages removed = graft::remove_images(doomed, *workspace_);
            freed_ += removed.freed;
            note_deleted("Images",
                         transformed(describe_removal(removed.entries, workspace_->store()),
                                     [](const std::string& text) {
                                         return to_lower(text.substr(0, 1)) + text.substr(1);
                                     }));
        }
    }

    /// A check or a build uses volumes without a container's record, but it holds a lease.
    void remove_volumes(bool takes_named) {
        const VolumeStore volumes(home());
        const auto find_doomed = [&] {
            return filtered(unused_volumes(home()), [&](const std::string& name) {
                const Annotations labels = labels_of_volume(name);
                return (takes_named || labels.contains(kAnonymousLabel)) &&
                       filters_.admit_labels(labels);
            });
        };
        const auto remove = [&] {
            const Strings names = find_doomed();
            for (const std::string& name : names) {
                freed_ += size_on_disk(volumes.path_of(name));
                volumes.remove(name);
            }
            note_deleted("Volumes", names);
        };
        if (!find_doomed().empty() && !workspace_->store().run_if_alone(remove)) {
            console_->warn("another graft is using the store, so its volumes stay");
        }
    }

    /// Removes the layers that no image needs, and with `takes_those_of_builds` the commands'
    /// results, the cache mounts and the downloads. None of that has a label.
    void remove_caches(bool takes_those_of_builds) {
        if (filters_.has("label")) {
            return;
        }
        if (takes_those_of_builds) {
            workspace_->store().layers().forget(
                [&](const fs::path& file) { return filters_.admit_time(Store::last_use(file)); });
        }
        const GarbagePolicy policy{
            .older_than = std::chrono::seconds(now() - filters_.until().value_or(now())),
            .keeps_images = true,
            .keeps_build_caches = !takes_those_of_builds};
        freed_ += size_of(collect_garbage(policy, *workspace_).removed);
    }

    [[nodiscard]] ExitStatus finish(std::string_view total = "Total reclaimed space: ") const {
        console_->result({{"freed", freed_}},
                         fmt::format("{}{}{}\n", report_, total, dockers_size(freed_)));
        return ExitStatus::Done;
    }

private:
    [[nodiscard]] const fs::path& home() const { return workspace_->store().home(); }

    [[nodiscard]] bool admits(UnixTime created, const Annotations& labels) const {
        return filters_.admit_time(created) && filters_.admit_labels(labels);
    }

    /// An image's age counts from its arrival, as in Docker: a build gives it a fixed, old date.
    [[nodiscard]] bool admits(const CatalogEntry& entry) const {
        const bool needs_labels = filters_.has("label") || filters_.has("label!");
        const UnixTime added =
            entry.added != 0 ? entry.added
                             : Store::last_use(workspace_->store().blobs().path_of(entry.digest));
        return admits(
            added, needs_labels ? workspace_->load(entry).config.settings().labels : Annotations());
    }

    void note_deleted(std::string_view kind, const Strings& lines) {
        report_ += lines.empty() ? "" : fmt::format("Deleted {}:\n{}\n\n", kind, join(lines, "\n"));
    }

    Console* console_;
    Filters filters_;
    bool force_ = false;
    std::unique_ptr<Workspace> workspace_;
    std::string report_;
    std::uint64_t freed_ = 0;
};

}  // namespace

ExitStatus container_prune_command(CommandLine& line, Console& console) {
    Pruning pruning(line, {"until", "label", "label!"}, console);
    line.parse();
    if (!pruning.begin("all stopped containers")) {
        return ExitStatus::Done;
    }
    pruning.remove_containers();
    return pruning.finish();
}

ExitStatus image_prune_command(CommandLine& line, Console& console) {
    Pruning pruning(line, {"until", "label", "label!"}, console);
    bool takes_all = false;
    line.flag("-a,--all", "Also those with tags, and the layers that were fetched for any",
              takes_all);
    line.parse();
    if (!pruning.begin(takes_all ? "all images without a container" : "all images without a tag")) {
        return ExitStatus::Done;
    }
    pruning.remove_images(takes_all);
    if (takes_all) {
        pruning.remove_caches(false);
    }
    return pruning.finish();
}

ExitStatus volume_prune_command(CommandLine& line, Console& console) {
    Pruning pruning(line, {"label", "label!"}, console);
    bool takes_all = false;
    line.flag("-a,--all", "Also those that were given a name", takes_all);
    line.parse();
    if (!pruning.begin(takes_all ? "all volumes without a container"
                                 : "anonymous volumes without a container")) {
        return ExitStatus::Done;
    }
    pruning.remove_volumes(takes_all);
    return pruning.finish();
}

ExitStatus builder_prune_command(CommandLine& line, Console& console) {
    Pruning pruning(line, {"until"}, console);
    bool always_holds = true;
    line.flag("-a,--all", "All of it, as is always done", always_holds);
    line.parse();
    if (!pruning.begin("the cache of builds")) {
        return ExitStatus::Done;
    }
    pruning.remove_caches(true);
    return pruning.finish("Total:\t");
}

ExitStatus system_prune_command(CommandLine& line, Console& console) {
    Pruning pruning(line, {"until", "label", "label!"}, console);
    bool takes_all = false;
    bool takes_volumes = false;
    line.flag("-a,--all", "Also images with tags", takes_all);
    line.flag("--volumes", "Also the volumes that were given no name", takes_volumes);
    line.parse();
    if (!pruning.begin(
            fmt::format("all stopped containers, all images without a {}, and the caches",
                        takes_all ? "container" : "tag"))) {
        return ExitStatus::Done;
    }
    pruning.remove_containers();
    if (takes_volumes) {
        pruning.remove_volumes(false);
    }
    pruning.remove_images(takes_all);
    pruning.remove_caches(true);
    return pruning.finish();
}

}  // namespace graft
