// The prune commands of Docker's groups.

#include "cli/commands.hpp"
#include "cli/docker/filters.hpp"
#include "cli/docker/image_removal.hpp"
#include "cli/docker/units.hpp"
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
            if (container.exit_status() &&
                admits(container.record().created, container.record().labels)) {
                freed_ += size_on_disk(container.directory());
                container.erase();
                ids.push_back(container.id());
            }
        }
        note_deleted("Containers", ids);
    }

    void remove_images(bool takes_tagged) {
        std::vector<CatalogEntry> doomed;
        for (const CatalogEntry& entry : workspace_->store().catalog().entries()) {
            if ((takes_tagged || entry.tag.empty()) &&
                !container_of_image(entry.digest, home(), false) && admits(entry)) {
                doomed.push_back(entry);
            }
        }
        if (!doomed.empty()) {
            const RemovedImages removed =
                graft::remove_images(transformed(doomed, &CatalogEntry::reference), *workspace_);
            freed_ += removed.freed;
            note_deleted("Images",
                         transformed(describe_removal(removed.entries, workspace_->store()),
                                     [](const std::string& text) {
                                         return to_lower(text.substr(0, 1)) + text.substr(1);
                                     }));
        }
    }

    void remove_volumes() {
        const VolumeStore volumes(home());
        const Strings names = unused_volumes(home());
        for (const std::string& name : names) {
            freed_ += size_on_disk(volumes.path_of(name));
            volumes.remove(name);
        }
        note_deleted("Volumes", names);
    }

    /// Removes what can be fetched or made again. None of that has a label.
    void remove_caches() {
        if (filters_.has("label")) {
            return;
        }
        const GarbagePolicy policy{
            .older_than = std::chrono::seconds(now() - filters_.until().value_or(now())),
            .keeps_untagged_images = true};
        if (const auto done = collect_garbage(policy, *workspace_)) {
            freed_ += done->freed;
        } else {
            console_->warn("another graft is using the store, so its caches stay");
        }
    }

    [[nodiscard]] ExitStatus finish() const {
        console_->result({{"freed", freed_}}, fmt::format("{}Total reclaimed space: {}\n", report_,
                                                          dockers_size(freed_)));
        return ExitStatus::Done;
    }

private:
    [[nodiscard]] const fs::path& home() const { return workspace_->store().home(); }

    [[nodiscard]] bool admits(UnixTime created, const Annotations& labels) const {
        return created < filters_.until().value_or(INT64_MAX) && filters_.admit_labels(labels);
    }

    [[nodiscard]] bool admits(const CatalogEntry& entry) const {
        if (filters_.empty()) {
            return true;
        }
        const ImageConfig config = workspace_->load(entry).config;
        return admits(parse_rfc3339(config.created()).value_or(0), config.settings().labels);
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
        return ExitStatus::Failed;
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
        return ExitStatus::Failed;
    }
    pruning.remove_images(takes_all);
    if (takes_all) {
        pruning.remove_caches();
    }
    return pruning.finish();
}

ExitStatus volume_prune_command(CommandLine& line, Console& console) {
    Pruning pruning(line, {}, console);
    bool takes_all = false;
    line.flag("-a,--all", "Also the named ones; the others go with their containers", takes_all);
    line.parse();
    if (!pruning.begin(takes_all ? "all volumes without a container"
                                 : "anonymous volumes without a container")) {
        return ExitStatus::Failed;
    }
    if (takes_all) {
        pruning.remove_volumes();
    }
    return pruning.finish();
}

ExitStatus builder_prune_command(CommandLine& line, Console& console) {
    Pruning pruning(line, {"until"}, console);
    bool always_holds = true;
    line.flag("-a,--all", "All of it, as is always done", always_holds);
    line.parse();
    if (!pruning.begin("the cache of builds")) {
        return ExitStatus::Failed;
    }
    pruning.remove_caches();
    return pruning.finish();
}

ExitStatus system_prune_command(CommandLine& line, Console& console) {
    Pruning pruning(line, {"until", "label", "label!"}, console);
    bool takes_all = false;
    bool always_holds = true;
    line.flag("-a,--all", "Also images with tags", takes_all);
    line.flag("--volumes", "Also anonymous volumes, which always go with their containers",
              always_holds);
    line.parse();
    if (!pruning.begin(
            fmt::format("all stopped containers, all images without a {}, and the caches",
                        takes_all ? "container" : "tag"))) {
        return ExitStatus::Failed;
    }
    pruning.remove_containers();
    pruning.remove_images(takes_all);
    pruning.remove_caches();
    return pruning.finish();
}

}  // namespace graft
