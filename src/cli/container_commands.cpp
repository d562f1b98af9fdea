// The commands that act on a container that exists.

#include <fmt/core.h>
#include <unistd.h>

#include "cli/inputs.hpp"
#include "cli/output.hpp"
#include "containers/commit.hpp"
#include "containers/control.hpp"
#include "containers/copy_files.hpp"
#include "containers/log.hpp"
#include "registry/transfer.hpp"
#include "runtime/bundle.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

using Named = std::vector<std::pair<std::string, Container>>;

/// As in Docker, one failure does not stop the others. The first is thrown at the end.
class Batch {
public:
    Batch(const Arguments& arguments, Console& console)
        : arguments_(&arguments), console_(&console) {
        for (const std::string& name : arguments.names) {
            best_effort(
                [&] {
                    remaining_.emplace_back(name, Container::find(Store::default_home(), name));
                },
                [&](const Error& error) {
                    if (!arguments.force || error.kind() != ErrorKind::NotFound) {
                        note(error);
                    }
                });
        }
    }

    void for_each(const std::function<void(const Container&)>& act) {
        for (const auto& each : std::exchange(remaining_, {})) {
            best_effort(
                [&] {
                    act(each.second);
                    remaining_.push_back(each);
                },
                [&](const Error& error) { note(error); });
        }
    }

    [[nodiscard]] ExitStatus finish() const {
        std::vector<std::string> names;
        std::ranges::transform(remaining_, std::back_inserter(names), &Named::value_type::first);
        if (!failure_ || !arguments_->json) {
            print_names(names, *arguments_, *console_);
        }
        if (failure_) {
            throw Error(*failure_);
        }
        return ExitStatus::Done;
    }

private:
    void note(const Error& error) {
        if (failure_) {
            console_->warn(error.what());
        } else {
            failure_ = error;
        }
    }

    const Arguments* arguments_;
    Console* console_;
    Named remaining_;
    std::optional<Error> failure_;
};

std::uint64_t number_from(const std::string& text, std::string_view flag) {
    if (const auto number = parse_unsigned(text); number && *number <= INT32_MAX) {
        return *number;
    }
    throw Error(ErrorKind::BadInput,
                fmt::format("{}: '{}' is not a whole number from 0 to {}", flag, text, INT32_MAX));
}

/// A colon makes it a container's, unless it starts as only a path can.
Cut cut_container(const std::string& spot) {
    return spot.starts_with('/') || spot.starts_with('.') ? Cut{.before = spot} : cut(spot, ":");
}

}  // namespace

ExitStatus stop_command(const Arguments& arguments, Console& console) {
    const std::chrono::seconds grace(
        number_from(arguments.seconds.empty() ? "10" : arguments.seconds, "--time"));
    Batch batch(arguments, console);
    batch.for_each([&](const Container& container) { stop(container, grace); });
    return batch.finish();
}

ExitStatus rm_command(const Arguments& arguments, Console& console) {
    Batch batch(arguments, console);
    batch.for_each([&](const Container& container) {
        if (!arguments.force && container.process()) {
            throw Error(ErrorKind::BadInput,
                        fmt::format("the container {} is running", container.record().name),
                        "stop it first, or add --force");
        }
        stop(container, {});
    });
    Sandbox::enter_for_deleting();  // not before: from in there, their processes are out of reach
    batch.for_each(&Container::erase);
    return batch.finish();
}

ExitStatus logs_command(const Arguments& arguments, Console& /*console*/) {
    LogRequest request{.follow = arguments.follow};
    if (!arguments.tail.empty() && arguments.tail != "all") {
        request.last_lines = number_from(arguments.tail, "--tail");
    }
    DescriptorSink output(STDOUT_FILENO, "the output");
    DescriptorSink errors(STDERR_FILENO, "the errors");
    print_log(Container::find(Store::default_home(), arguments.container), request, output, errors);
    return ExitStatus::Done;
}

ExitStatus cp_command(const Arguments& arguments, Console& console) {
    const Cut from = cut_container(arguments.image);
    const Cut to = cut_container(arguments.destination);
    if (from.found == to.found || from.before == "-" || to.before == "-") {
        throw Error(ErrorKind::BadInput, "cp copies between a path of the host and CONTAINER:PATH",
                    from.found == to.found
                        ? "write exactly one of the two as CONTAINER:PATH"
                        : "name a file or directory; '-' for a tar stream is not supported");
    }
    const Cut& inner = from.found ? from : to;
    const Container container = Container::find(Store::default_home(), std::string(inner.before));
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
        throw Error(ErrorKind::BadInput,
                    fmt::format("/{} is mounted only while the container runs", top.front()),
                    "start it");
    }
    const FileSpot outside{.root = &host,
                           .path = fs::current_path() / (from.found ? to : from).before};
    copy_files(from.found ? inside : outside, from.found ? outside : inside,
               {.follow_link = arguments.follow, .keep_owners = arguments.archive});
    return ExitStatus::Done;
}

ExitStatus commit_command(const Arguments& arguments, Console& console) {
    const Reference name =
        local_name_from(arguments.destination.empty() ? "committed" : arguments.destination);
    require_no_digest(name.selector, arguments.destination);
    const Container container = Container::find(Store::default_home(), arguments.container);
    const Sandbox sandbox = sandbox_of(container);
    Workspace workspace(Store::default_home(), console);
    const Image image = commit(container,
                               {.message = arguments.message,
                                .pause = !arguments.no_pause,
                                .created = job_options_from(arguments).created},
                               sandbox, workspace);
    const RepositoryPtr store = workspace.open(InStore{name.repository});
    push_blobs(image, *store, console);
    store->put_manifest(image.manifest,
                        arguments.destination.empty() ? "" : name.selector.tag_or_latest());
    return print_image(name.repository.familiar(), image.digest(), {}, arguments, console);
}

}  // namespace graft
