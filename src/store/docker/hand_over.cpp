#include "store/docker/hand_over.hpp"

#include <fmt/core.h>

#include "support/os/process.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"

namespace graft {
namespace {

void require_success(const CommandResult& result, std::string_view action) {
    if (result.status != 0) {
        throw Error::failed("'docker {}' failed: {}", action, trim(result.err))
            .with_hint("check the name, and that 'docker info' works for this user");
    }
}

std::optional<Reference> name_in(const InArchive& archive, const Selector& selector) {
    return archive.name
               ? std::optional(Reference{.repository = *archive.name, .selector = selector})
               : std::nullopt;
}

Image import_from_daemon(const Location& from, Workspace& workspace) {
    const TempPath file(workspace.store().scratch());
    const std::string tagged = fmt::format("{}:{}", std::get<InDaemon>(from.place).name.familiar(),
                                           from.selector.tag_or_latest());
    const auto activity = workspace.reporter().begin("docker save " + tagged, 0);
    require_success(run_command({.arguments = {docker_program(), "save", "--output", file.path(),
                                               "--", tagged}}),
                    "save");
    return read_docker_archive(InputFile(file.path()).open(), std::nullopt, workspace);
}

void export_to_daemon(const Image& image, const Reference& name, Workspace& workspace) {
    Pipe pipe = make_pipe();
    CommandResult result;
    std::optional<Error> failure;
    run_together(
        [&] {
            const Fd reader = std::move(pipe.reader);
            result = run_command(
                {.arguments = {docker_program(), "load", "--quiet"}, .streams = {reader.get()}});
        },
        [&] {
            const Fd writer = std::move(pipe.writer);
            DescriptorSink out(writer.get(), "to 'docker load'");
            try {
                write_docker_archive({{.image = image, .names = {name}}}, out, workspace);
            } catch (const Error& error) {
                failure = error;
            }
        });
    // Either side's failure makes the other fail too.
    in_context(failure ? failure->what() : "exporting", [&] { require_success(result, "load"); });
    if (failure) {
        throw Error(*failure);
    }
}

}  // namespace

fs::path docker_program() {
    const std::string path = environment_variable("PATH").value_or("/usr/bin:/bin");
    for (const std::string_view directory : split(path, ':')) {
        if (const auto found =
                find_program("docker", std::string(directory.empty() ? "." : directory));
            found && !fs::equivalent(*found, "/proc/self/exe")) {
            return *found;
        }
    }
    throw Error::failed("the program 'docker' was not found")
        .with_hint("install it, or add its directory to PATH");
}

Image import_from_docker(const Location& from, Workspace& workspace) {
    return in_context("reading " + from.str(), [&] {
        const auto* archive = std::get_if<InArchive>(&from.place);
        Image image = archive == nullptr
                          ? import_from_daemon(from, workspace)
                          : read_docker_archive(InputFile(archive->file).open(),
                                                name_in(*archive, from.selector), workspace);
        if (from.selector.digest.value_or(image.digest()) != image.digest()) {
            throw Error(ErrorKind::NotFound, "it now has the digest " + image.digest().str());
        }
        return image;
    });
}

void export_to_docker(const Image& image, const Location& to, const std::vector<Reference>& names,
                      Workspace& workspace) {
    const auto* archive = std::get_if<InArchive>(&to.place);
    if (archive == nullptr) {
        export_to_daemon(image,
                         {.repository = std::get<InDaemon>(to.place).name, .selector = to.selector},
                         workspace);
    } else {
        const fs::path path = fs::absolute(archive->file);
        AtomicFile file(path.parent_path());
        const auto own = name_in(*archive, to.selector);
        write_docker_archive({{.image = image, .names = own ? std::vector{*own} : names}}, file,
                             workspace);
        file.commit(path, Durability::Synced);
    }
    workspace.reporter().note("exported to " + to.str());
}

}  // namespace graft
