#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/container_names.hpp"
#include "cli/flags/shared.hpp"
#include "containers/control.hpp"
#include "runtime/bundle.hpp"
#include "runtime/copy_files.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// A colon sets off a container's name, unless the text starts as only a path can.
Cut cut_container(const std::string& spot) {
    return spot.starts_with('/') || spot.starts_with('.') ? Cut{.before = spot} : cut(spot, ":");
}

}  // namespace

ExitStatus cp_command(CommandLine& line, Console& console) {
    std::string source;
    std::string destination;
    bool follows_link = false;
    bool keeps_owners = false;
    line.operand("SOURCE", "PATH or CONTAINER:PATH", source);
    line.operand("DEST", "The other of the two", destination);
    line.flag("-L,--follow-link", "Follow SOURCE if it is a link", follows_link);
    line.flag("-a,--archive", "Keep owners", keeps_owners);
    declare_laziness(line);
    line.parse();
    const Cut from = cut_container(source);
    const Cut to = cut_container(destination);
    if (from.found == to.found || from.before == "-" || to.before == "-") {
        throw Error::bad_input("cp copies between a path of the host and CONTAINER:PATH")
            .with_hint(from.found == to.found
                           ? "write exactly one of the two as CONTAINER:PATH"
                           : "name a file or directory; '-' for a tar stream is not supported");
    }
    const Cut& inner = from.found ? from : to;
    const Container container = find_container(std::string(inner.before));
    FileLock start_lock = container.lock_start();
    const auto process = container.process();
    const Sandbox sandbox = sandbox_of(container);
    Workspace workspace(Store::default_home(), console);
    std::optional<Launch> mounted;
    const RootedDirectory root =
        process ? root_of(*process)
                : mounted.emplace(container, std::move(start_lock), sandbox, workspace).root();
    if (!process) {
        mount_volumes(container.directory(), root);
    }
    const RootedDirectory host("/");
    const FileSpot inside{
        .root = &root,
        .path = fmt::format("{}{}", inner.after.starts_with('/') ? "" : "/", inner.after)};
    const ImagePath path = ImagePath().navigate(inside.path);
    if (const auto top = path.parts();
        !process && !top.empty() && is_one_of(top.front(), {"dev", "proc", "sys"})) {
        throw Error::bad_input("/{} is mounted only while the container runs", top.front())
            .with_hint("start it");
    }
    const FileSpot outside{.root = &host,
                           .path = fs::current_path() / (from.found ? to : from).before};
    copy_files(from.found ? inside : outside, from.found ? outside : inside,
               {.follow_link = follows_link, .keep_owners = keeps_owners});
    return ExitStatus::Done;
}

}  // namespace graft
