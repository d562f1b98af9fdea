#include "lazy/server/fuse_session.hpp"

#include <fuse_lowlevel.h>
#include <poll.h>

#include "support/text/strings.hpp"

namespace graft {
namespace {

/// A layer never changes, so the kernel may keep all that it has learnt, and what does not exist.
constexpr double kForever = 1e9;
/// Readers mostly wait for the network.
constexpr std::size_t kReaders = 24;
/// An inode's number is its layer's position plus one, and then its node.
constexpr unsigned kNodeBits = 32;
/// libfuse wants room for the largest write, though this mount has none.
constexpr std::size_t kRequestRoom = kMiB + 64 * kKiB;

}  // namespace

class FuseSession::Operations : NonMovable {
public:
    Operations(std::vector<ServedLayer*> layers, Prefetcher& prefetcher, ServerStatus& status)
        : layers_(std::move(layers)), prefetcher_(&prefetcher), status_(&status) {}

    static fuse_lowlevel_ops table() {
        fuse_lowlevel_ops table{};
        table.init = [](void* /*self*/, fuse_conn_info* connection) {
            connection->want |=
                connection->capable & (FUSE_CAP_POSIX_ACL | FUSE_CAP_CACHE_SYMLINKS);
            connection->want &=
                ~static_cast<unsigned>(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
            connection->max_background = 4 * kReaders;
        };
        // This answer makes the kernel open files by itself from then on, and keep their pages.
        table.open =
            table.opendir = [](fuse_req_t request, fuse_ino_t /*inode*/, fuse_file_info* /*file*/) {
                fuse_reply_err(request, ENOSYS);
            };
        table.lookup = guarded<&Operations::lookup>;
        table.getattr = guarded<&Operations::getattr>;
        table.readlink = guarded<&Operations::readlink>;
        table.readdir = guarded<&Operations::readdir>;
        table.getxattr = guarded<&Operations::getxattr>;
        table.listxattr = guarded<&Operations::listxattr>;
        table.read = guarded<&Operations::read>;
        return table;
    }

private:
    template <auto Method, typename... Arguments>
    static void guarded(fuse_req_t request, Arguments... arguments) {
        auto* self = static_cast<Operations*>(fuse_req_userdata(request));
        self->answer(request, [&] { (self->*Method)(request, arguments...); });
    }

    /// `work` ends with its reply.
    void answer(fuse_req_t request, const auto& work) {
        try {
            work();
        } catch (const std::exception& error) {  // an exception must not unwind through C
            status_->note_fault(error.what());
            fuse_reply_err(request, EIO);
        }
    }

    static fuse_ino_t number_of(std::size_t layer, NodeId node) {
        return (layer + 1) << kNodeBits | node;
    }
    static std::size_t layer_in(fuse_ino_t inode) { return (inode >> kNodeBits) - 1; }
    static NodeId node_in(fuse_ino_t inode) { return static_cast<NodeId>(inode); }

    [[nodiscard]] const LayerInodes& inodes_for(fuse_ino_t inode) const {
        return layers_.at(layer_in(inode))->inodes();
    }

    [[nodiscard]] struct stat status_of(fuse_ino_t inode) const {
        struct stat status{};
        if (inode == FUSE_ROOT_ID) {
            status.st_mode = S_IFDIR | kExecutableMode;
            status.st_nlink = 2;
        } else {
            status = inodes_for(inode).status_of(node_in(inode));
        }
        status.st_ino = inode;
        return status;
    }

    /// Returns 0, which is no inode's number, if there is no such name.
    [[nodiscard]] fuse_ino_t child_of(fuse_ino_t parent, std::string_view name) const {
        if (parent == FUSE_ROOT_ID) {
            const std::size_t layer = parse_unsigned(name).value_or(layers_.size());
            return layer < layers_.size() && layers_[layer] != nullptr
                       ? number_of(layer, layers_[layer]->inodes().files().root())
                       : 0;
        }
        const LayerInodes& inodes = inodes_for(parent);
        const auto child = inodes.files().child(node_in(parent), name);
        return child ? number_of(layer_in(parent), inodes.inode_of(*child)) : 0;
    }

    void lookup(fuse_req_t request, fuse_ino_t parent, const char* name) const {
        fuse_entry_param entry{
            .ino = child_of(parent, name), .attr_timeout = kForever, .entry_timeout = kForever};
        if (entry.ino != 0) {
            entry.attr = status_of(entry.ino);
        }
        fuse_reply_entry(request, &entry);
    }

    void getattr(fuse_req_t request, fuse_ino_t inode, fuse_file_info* /*file*/) const {
        const struct stat status = status_of(inode);
        fuse_reply_attr(request, &status, kForever);
    }

    void readlink(fuse_req_t request, fuse_ino_t inode) const {
        fuse_reply_readlink(request,
                            inodes_for(inode).files().entry(node_in(inode)).link_target.c_str());
    }

    /// Entries 0 and 1 are "." and "..". Nothing lists the mount's own root.
    [[nodiscard]] std::optional<std::pair<std::string, NodeId>> entry_in(fuse_ino_t directory,
                                                                         std::size_t number) const {
        if (directory == FUSE_ROOT_ID) {
            return std::nullopt;
        }
        const LayerInodes& inodes = inodes_for(directory);
        const NodeId node = node_in(directory);
        if (number < 2) {
            return number == 0 ? std::pair(".", node) : std::pair("..", inodes.parent_of(node));
        }
        if (number - 2 >= inodes.files().child_count(node)) {
            return std::nullopt;
        }
        const NodeId child = inodes.files().child_at(node, number - 2);
        return std::pair(std::string(inodes.files().name(child)), inodes.inode_of(child));
    }

    void readdir(fuse_req_t request, fuse_ino_t directory, std::size_t room, off_t offset,
                 fuse_file_info* /*file*/) const {
        std::string listing(room, '\0');
        std::size_t filled = 0;
        while (const auto entry = entry_in(directory, static_cast<std::size_t>(offset))) {
            const struct stat status = status_of(number_of(layer_in(directory), entry->second));
            const std::size_t size = fuse_add_direntry(request, &listing[filled], room - filled,
                                                       entry->first.c_str(), &status, ++offset);
            if (size > room - filled) {
                break;
            }
            filled += size;
        }
        fuse_reply_buf(request, listing.data(), filled);
    }

    [[nodiscard]] std::vector<std::pair<std::string, std::string>> xattrs_of(
        fuse_ino_t inode) const {
        return inode == FUSE_ROOT_ID ? Entry().xattrs : inodes_for(inode).xattrs_of(node_in(inode));
    }

    static void reply_with_value(fuse_req_t request, std::string_view value, std::size_t room) {
        if (room == 0) {
            fuse_reply_xattr(request, value.size());
        } else if (room < value.size()) {
            fuse_reply_err(request, ERANGE);
        } else {
            fuse_reply_buf(request, value.data(), value.size());
        }
    }

    void getxattr(fuse_req_t request, fuse_ino_t inode, const char* name, std::size_t room) const {
        if (const auto xattr =
                find_by(xattrs_of(inode), name, &std::pair<std::string, std::string>::first)) {
            reply_with_value(request, xattr->second, room);
        } else {
            fuse_reply_err(request, ENODATA);
        }
    }

    void listxattr(fuse_req_t request, fuse_ino_t inode, std::size_t room) const {
        std::string names;
        for (const auto& [name, value] : xattrs_of(inode)) {
            names += name + '\0';
        }
        reply_with_value(request, names, room);
    }

    void read(fuse_req_t request, fuse_ino_t inode, std::size_t size, off_t offset,
              fuse_file_info* /*file*/) {
        ServedLayer& layer = *layers_.at(layer_in(inode));
        const NodeId file = node_in(inode);
        const Extent part{.offset = static_cast<std::uint64_t>(offset), .size = size};
        prefetcher_->note_read(layer, file, part);
        if (const auto bytes = layer.read_from_memory(file, part)) {
            fuse_reply_buf(request, bytes->data(), bytes->size());
            return;
        }
        readers_.add([this, request, &layer, file, part] {
            answer(request, [&] {
                const std::string bytes = layer.read(file, part);
                fuse_reply_buf(request, bytes.data(), bytes.size());
            });
        });
    }

    std::vector<ServedLayer*> layers_;
    Prefetcher* prefetcher_;
    ServerStatus* status_;
    WorkQueue readers_{kReaders};
};

FuseSession::FuseSession(Fd device, std::vector<ServedLayer*> layers, Prefetcher& prefetcher,
                         ServerStatus& status)
    : operations_(std::make_unique<Operations>(std::move(layers), prefetcher, status)),
      buffer_(kRequestRoom) {
    std::string program = "graft";
    std::array arguments{program.data()};
    fuse_args parsed{.argc = 1, .argv = arguments.data()};
    const fuse_lowlevel_ops table = Operations::table();
    session_ = fuse_session_new(&parsed, &table, sizeof table, operations_.get());
    fuse_opt_free_args(&parsed);
    // libfuse takes such a name for a mount that has been made already, and closes it in the end.
    if (session_ == nullptr ||
        fuse_session_mount(session_, fmt::format("/dev/fd/{}", dup(device.get())).c_str()) != 0) {
        throw Error::failed("libfuse cannot start a session");
    }
}

FuseSession::~FuseSession() {
    operations_.reset();  // its readers reply through the session
    fuse_session_destroy(session_);
}

bool FuseSession::step() {
    constexpr int kHeartbeatMilliseconds = 100;
    pollfd polled{.fd = fuse_session_fd(session_), .events = POLLIN};
    if (poll(&polled, 1, kHeartbeatMilliseconds) <= 0) {
        return true;
    }
    const ssize_t size = ::read(polled.fd, buffer_.data(), buffer_.size());
    if (size < 0) {
        if (errno != ENODEV && errno != EAGAIN && errno != ENOENT && errno != EINTR) {
            throw_system_error("read", kFuseDevice);
        }
        return errno != ENODEV;
    }
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): a plain buffer has no flags
    const fuse_buf request{.size = static_cast<std::size_t>(size), .mem = buffer_.data()};
    fuse_session_process_buf(session_, &request);
    return true;
}

}  // namespace graft
