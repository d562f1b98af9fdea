#pragma once

#include "lazy/server/prefetcher.hpp"
#include "lazy/server_status.hpp"

struct fuse_session;

namespace graft {

/// Answers the kernel for a mount whose directories are layers, each named by its position in
/// `layers`. Names and attributes come from memory at once, whatever the reads are waiting for.
/// Every error is noted as a fault before the kernel hears of it.
class FuseSession : NonMovable {
public:
    /// `device` is the descriptor that the mount was made with. `layers` may have nulls.
    FuseSession(Fd device, std::vector<ServedLayer*> layers, Prefetcher& prefetcher,
                ServerStatus& status);
    ~FuseSession();

    /// Answers a request, if one comes soon. Returns false once nothing has the files mounted.
    bool step();

private:
    class Operations;

    std::unique_ptr<Operations> operations_;
    fuse_session* session_ = nullptr;
    std::vector<char> buffer_;
};

}  // namespace graft
