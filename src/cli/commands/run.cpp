#include <fcntl.h>

#include "cli/attached.hpp"
#include "cli/commands.hpp"
#include "cli/flags/shared.hpp"
#include "cli/flags/values.hpp"
#include "store/local_names.hpp"

namespace graft {

namespace {

/// The file of `--cidfile`, which must be new, and which goes again unless it gets an id.
class IdFile : NonMovable {
public:
    explicit IdFile(fs::path path)
        : path_(std::move(path)), file_(path_.empty() ? Fd() : in_context("--cidfile", [&] {
              return open_file(path_, O_WRONLY | O_CREAT | O_EXCL);
          })) {}

    ~IdFile() {
        if (std::error_code ignored; file_) {
            fs::remove(path_, ignored);
        }
    }

    void write(const std::string& id) {
        if (file_) {
            write_all(file_.get(), id, path_.native());
            file_.close();
        }
    }

private:
    fs::path path_;
    Fd file_;
};

/// Docker's scripts go on to tag, inspect or remove an image that they have only run, so in
/// Docker's manner it gets its name in the store.
Image image_to_run(const Location& location, const std::optional<Platform>& platform,
                   bool keeps_name, Workspace& workspace) {
    const auto* remote = std::get_if<InRegistry>(&location.place);
    if (remote == nullptr || !keeps_name) {
        return workspace.load(location, platform);
    }
    const RepositoryPtr repository = workspace.open(location.place);
    const Manifest named = repository->manifest(location.selector);
    Image image = workspace.load(repository, named, platform);
    name_in_store(image, {.repository = remote->name, .selector = location.selector},
                  named.digest(), workspace.store());
    return image;
}

}  // namespace

ExitStatus run_command(CommandLine& line, Console& console) {
    RunRequest request;
    ContainerRecord record;
    bool detach = false;
    std::string id_path;
    std::optional<Platform> platform;
    line.operand("IMAGE", "NAME, local:NAME or oci:DIR[:TAG]", record.image);
    line.flag("-d,--detach", "Leave it running, and print its id", detach);
    line.flag("--rm", "Remove it when it ends", record.auto_remove);
    line.flag("--name NAME", "A name for the container", record.name);
    line.repeatable("--entrypoint PROGRAM", "Run this in place of the image's entrypoint",
                    into(request.entrypoint, std::identity()));
    line.repeatable("-l,--label NAME=VALUE", "Give it a label", [&](const std::string& text) {
        const auto [name, value] = parse_label(text);
        request.labels[name] = value;
    });
    line.flag("--cidfile FILE", "Write its id to this new file", id_path);
    declare_streams(line, request.streams);
    line.add(container_flags(request.options, "."));
    PullFlag pull(line);
    declare_platform(line, platform);
    declare_laziness(line);
    line.parse();
    request.command = line.rest();

    const fs::path home = Store::default_home();
    Container::clear_remains(home);
    Container::require_free_name(home, record.name);
    const DeviceSet devices = find_devices(request.options);
    require_network_for(request.options);
    IdFile id_file(id_path);
    const Sandbox sandbox = Sandbox::enter(mapping_for(request.options));
    require_possible_options(request.options, sandbox);
    Launch launch = [&] {
        Workspace workspace(home, console);
        return Launch(record,
                      image_to_run(pull.locate(record.image, workspace), platform,
                                   line.acts_as_docker(), workspace),
                      sandbox, workspace);
    }();
    launch.configure(request, devices, console);
    launch.await_gpus(console);
    id_file.write(launch.container().id());
    if (!detach) {
        return status_of(launch.run(OwnStreams(console).attachment()), console);
    }
    const ExitStatus status = status_of(launch.detach(), console);
    console.result(status == ExitStatus::Done ? launch.container().id() + "\n" : "");
    return status;
}

}  // namespace graft
