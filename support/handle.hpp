#pragma once

#include <unistd.h>

#include <memory>
#include <utility>

namespace graft {

/// Base for objects with an identity: interfaces, and owners that threads or C callbacks point to.
class NonMovable {
public:
    NonMovable(const NonMovable&) = delete;
    NonMovable& operator=(const NonMovable&) = delete;

protected:
    NonMovable() = default;
    ~NonMovable() = default;
};

template <auto Free>
struct FreeWith {
    template <typename Object>
    void operator()(Object* object) const {
        Free(object);
    }
};

/// Owns an object of a C library, as in `Handle<CURL, curl_easy_cleanup>`.
template <typename Object, auto Free>
using Handle = std::unique_ptr<Object, FreeWith<Free>>;

/// Owns a file descriptor, and can be moved but not copied.
class Fd {
public:
    Fd() = default;
    explicit Fd(int fd) : fd_(fd) {}
    Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Fd& operator=(Fd&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Fd() { close(); }

    [[nodiscard]] int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    void close() noexcept {
        if (fd_ >= 0) {
            ::close(std::exchange(fd_, -1));
        }
    }

private:
    int fd_ = -1;
};

}  // namespace graft
