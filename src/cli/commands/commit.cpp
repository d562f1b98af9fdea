#include "containers/commit.hpp"

#include "cli/commands.hpp"
#include "cli/container_names.hpp"
#include "cli/flags/shared.hpp"
#include "cli/flags/values.hpp"
#include "cli/output.hpp"
#include "containers/control.hpp"
#include "registry/transfer.hpp"
#include "store/local_names.hpp"
#include "support/json.hpp"

namespace graft {

ExitStatus commit_command(CommandLine& line, Console& console) {
    std::string container_name;
    std::string image_name;
    CommitRequest request;
    line.operand("CONTAINER", "A name or an id", container_name);
    line.operand("NAME", "Its name in the local store", image_name,
                 CommandLine::Presence::Optional);
    line.flag("-m,--message TEXT", "For the image's history", request.message);
    line.negation("--no-pause", "Let it run while it is read", request.pause);
    declare_laziness(line);
    line.parse();
    request.created = source_date_epoch();
    const Reference name = parse_local_name(image_name.empty() ? "committed" : image_name);
    require_no_digest(name.selector, image_name);
    const Container container = find_container(container_name);
    const Sandbox sandbox = sandbox_of(container);
    Workspace workspace(Store::default_home(), console);
    const Image image = commit(container, request, sandbox, workspace);
    const RepositoryPtr store = workspace.open(InStore{name.repository});
    push_blobs(image, *store, console);
    if (image_name.empty()) {
        keep_without_name(image, name.repository, workspace.store());
    } else {
        store->put_manifest(image.manifest, name.selector.tag_or_latest());
    }
    if (line.acts_as_docker()) {
        console.result(image.digest().str() + "\n");
        return ExitStatus::Done;
    }
    return print_image(name.repository.familiar(), image.digest(), {}, console);
}

}  // namespace graft
