#include "lazy/layer_server.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mount.h>

#include "store/lazy/lazy_source.hpp"
#include "support/json.hpp"
#include "support/os/process.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {

LayerServer::LayerServer(ServerFiles files, const ServerPlan& plan, const Store& store,
                         Totals& totals)
    : files_(std::move(files)),
      totals_(&totals),
      is_lasting_(plan.serving.quiet_seconds_before_filling.has_value()) {
    for (const PlannedLayer& layer : plan.layers) {
        if (!layer.sharer.empty() && !contains(sharers_, layer.sharer)) {
            sharers_.push_back(layer.sharer);
        }
    }
    make_directories(files_.mount_point());
    plan.save(files_.plan());
    ServerStatus::create(files_.status());
    // The server must come to be the device's only holder, so that its death ends every wait.
    const Fd device = open_fuse_device();
    const std::string options = fmt::format(
        "fd={},rootmode=40000,user_id=0,group_id=0,allow_other,default_permissions", device.get());
    checked(mount("graft", files_.mount_point().c_str(), "fuse.graft", MS_RDONLY, options.c_str()),
            "mount", "FUSE");
    try {
        start(device, store);
    } catch (...) {
        is_lasting_ = false;
        clear_up();
        throw;
    }
}

LayerServer::~LayerServer() {
    totals_->downloaded += watch_->status().fetched_bytes();
    clear_up();
}

/// The server prints a line when it is ready, or else its error, and then closes its output.
void LayerServer::start(const Fd& device, const Store& store) {
    malloc_trim(0);  // what a build has freed would otherwise count beside the server
    Pipe output = make_pipe();
    process_.emplace(
        spawn({.arguments = {"/proc/self/exe", kServeCommand, store.home(), files_.directory}},
              {device.get(), output.writer.get(), output.writer.get()}));
    output.writer.close();
    if (const std::string said =
            read_all(*read_descriptor(output.reader.get(), "the server's output"), kMiB);
        !said.ends_with(kServerIsReady)) {
        throw Error::failed("the server of the image's files did not start: {}",
                            join(split_fields(said), " "));
    }
    watch_ = std::make_unique<ServerWatch>(files_);
}

void LayerServer::clear_up() noexcept {
    if (!is_lasting_ && process_) {
        try {
            if (watch_) {
                watch_->stop_server();
            }
        } catch (const std::exception&) {
            // Ignored: the server is killed next.
        }
        process_->kill_and_reap();
    }
    umount2(files_.mount_point().c_str(), MNT_DETACH);
}

void LayerServer::await_prefetch() const {
    while (!watch_->status().is_prefetched() && !watch_->fault()) {
        cancellable_sleep(std::chrono::milliseconds(5));
    }
}

std::optional<AccessProfile> LayerServer::finish() const {
    watch_->stop_server();
    try {
        return decode_json(read_file(files_.reads()), "a profile", ErrorKind::Damaged,
                           [](const Json& json) { return json.get<AccessProfile>(); });
    } catch (const Error&) {
        return std::nullopt;  // the server had died, or the disk is full
    }
}

}  // namespace graft
