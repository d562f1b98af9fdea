#include "recipe/dockerfile_settings.hpp"

#include "support/json.hpp"

namespace graft {
namespace {

void describe_origin(const FromContext& context, Json& settings) {
    if (!context.name.empty()) {
        settings["context"] = context.name;
    }
}

void describe_origin(const FromStage& stage, Json& settings) {
    settings["stage"] = stage.number;
}

void describe_origin(const FromUrl& url, Json& settings) {
    settings["download"] = url.checksum;
}

void describe_origin(const FromGit& git, Json& settings) {
    settings["git"] = {git.checkout.ref, git.checkout.submodules, git.checkout.history,
                       git.directory, git.checksum};
}

void describe_origin(const std::vector<InlineFile>& files, Json& settings) {
    for (const auto& [name, text] : files) {
        settings["inline"].push_back(Json::array({name, Digest::of(text)}));
    }
}

Json describe_mount(const FileMount& mount) {
    Json settings = {
        {"target", mount.target}, {"source", mount.source}, {"read-only", mount.read_only}};
    if (mount.from) {
        std::visit([&](const auto& origin) { describe_origin(origin, settings["from"]); },
                   *mount.from);
    }
    if (const auto& cache = mount.cache) {
        settings["cache"] = {cache->id, cache->mode, cache->owner.uid, cache->owner.gid};
    }
    return settings;
}

}  // namespace

Json add_step_settings(const AddStep& step) {
    const auto& [patterns, exclusions, keeps_parents] = step.choice;
    const CopyTarget& target = step.target;
    Json settings = {{"from", patterns},
                     {"to", target.path},
                     {"into", target.is_directory},
                     {"owner", target.owner}};
    std::visit([&](const auto& origin) { describe_origin(origin, settings); }, step.from);
    if (const auto& mode = target.mode) {
        settings["mode"] = mode->number() ? Json(mode->number()) : Json(mode->str());
    }
    if (!exclusions.empty() || keeps_parents || target.is_linked) {
        settings["options"] = {exclusions, keeps_parents, target.is_linked};
    }
    set_if_given(settings, "unpack", step.unpack);
    return settings;
}

void add_mount_settings(const RunStep& step, Json& settings) {
    for (const auto& [id, file, variable, required, mode, owner] : step.secret_mounts) {
        settings["mounts"].push_back(
            {id, file.value_or(ImagePath()), variable, required, mode, owner.uid, owner.gid});
    }
    for (const auto& [id, socket, required, mode, owner] : step.ssh_mounts) {
        settings["ssh"].push_back({id, socket, required, mode, owner.uid, owner.gid});
    }
    for (const FileMount& mount : step.file_mounts) {
        settings["files"].push_back(describe_mount(mount));
    }
    for (const Volume& tmpfs : step.tmpfs_mounts) {
        settings["tmpfs"].push_back(as_flag(tmpfs).back());
    }
    if (step.script) {
        settings["script"] = Digest::of(step.script->text);
    }
}

}  // namespace graft
