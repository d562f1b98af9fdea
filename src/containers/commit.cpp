#include "containers/commit.hpp"

#include "containers/given_secrets.hpp"
#include "containers/pause.hpp"
#include "layers/change/layer_writer.hpp"
#include "layers/change/upper_directory.hpp"
#include "resolve/build_record.hpp"
#include "runtime/secrets.hpp"
#include "store/image_files.hpp"
#include "store/new_layer.hpp"
#include "support/http/url.hpp"
#include "support/secrets/secret_text.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// The variables that the container was given, apart from its image's own.
EnvList given_variables(const ContainerRecord& record, const RunSettings& image) {
    EnvList given = record.process.env;
    std::erase_if(given, [&](const auto& variable) { return contains(image.env, variable); });
    return given;
}

LeakSearch secrets_of(const Container& container, const RunSettings& image) {
    const ContainerRecord& record = container.record();
    LeakSearch secrets;
    GivenSecrets(container).add_to(secrets);
    for (const auto& [name, value] : secret_variables(record.settings.secrets)) {
        secrets.add(name, value);
    }
    for (const auto& [name, value] : given_variables(record, image)) {
        secrets.add_if_secret(name, value);
    }
    return secrets;
}

ConfigEdit settings_of(const ContainerRecord& record, const RunSettings& image,
                       const Secrets& secrets, Reporter& reporter) {
    const auto masked = [&](Strings words) {
        for (std::string& word : words) {
            word = secrets.mask(mask_url_secrets(word));
        }
        return words;
    };
    ConfigEdit edit = BuildRecord::removal();
    for (const auto& [name, value] : given_variables(record, image)) {
        if (looks_secret(name, value)) {
            reporter.note("leaving out the variable {}, which looks secret", name);
        } else if (!find_url_secrets(value).empty()) {
            reporter.note("leaving the login out of the URL in {}", name);
            edit.env.emplace_back(name, without_secrets_in(value));
        } else {
            edit.env.emplace_back(name, secrets.mask(value));
        }
    }
    for (const auto& [name, value] : record.labels) {
        if (const auto inherited = image.labels.find(name);
            inherited != image.labels.end() && inherited->second == value) {
            continue;
        }
        if (looks_secret(name, value)) {
            reporter.note("leaving out the label {}, which looks secret", name);
        } else {
            edit.labels[name] = secrets.mask(without_secrets_in(value));
        }
    }
    edit.user = record.process.user;
    edit.workdir = record.process.workdir;
    edit.entrypoint =
        record.entrypoint == image.entrypoint ? record.entrypoint : masked(record.entrypoint);
    edit.cmd = record.cmd == image.cmd ? record.cmd : masked(record.cmd);
    return edit;
}

}  // namespace

Image commit(const Container& container, const CommitRequest& request, const Sandbox& sandbox,
             Workspace& workspace) {
    const ContainerRecord& record = container.record();
    const Image base = container.image(workspace);
    if (base.layers.size() >= kMaxLayers) {
        throw Error::bad_input("the image has {} layers, and Docker cannot pull more",
                               base.layers.size())
            .with_hint(
                "start from an image with fewer layers; 'docker export' and 'docker import' make one");
    }
    const ImageFiles files(base.layers, workspace);
    UpperDirectory upper{.path = container.changes().upper(),
                         .format = sandbox.tree_format(),
                         .mount_points = record.mount_points};
    try {
        upper.user = resolve_account(AccountFiles::in(files.view()), record.process.user).owner;
    } catch (const Error&) {
        // Ignored: a user who is not in the image counts as root.
    }

    const std::string summary = request.message.empty() ? "commit" : "commit: " + request.message;
    const LeakSearch secrets = secrets_of(container, base.config.settings());
    std::vector<Layer> layers = base.layers;
    {
        resume_if_left_paused(container);
        std::optional<Pause> pause;
        if (request.pause && container.process()) {
            pause.emplace(container, workspace.reporter());
        }
        const LayerMembers members = read_upper_directory(upper, files.view());
        require_no_secret_in(members, secrets, "remove it from there, and commit again");
        layers.push_back(make_layer(members, std::nullopt, summary, workspace).layer);
    }
    const ConfigEdit edit =
        settings_of(record, base.config.settings(), secrets.masks(), workspace.reporter());
    const ImageConfig config = base.config.edited(edit).extended(
        {{.created_by = "graft " + summary, .diff_id = layers.back().diff_id}},
        to_rfc3339(request.created.value_or(now())));
    return assemble_image(base, config, std::move(layers));
}

}  // namespace graft
