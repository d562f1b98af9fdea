#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "support/types.hpp"

namespace graft {

/// What went wrong, as far as a caller can act on it. Code decides by kind, never by message.
enum class ErrorKind : std::uint8_t {
    BadInput,   ///< Something the user supplied is wrong.
    NotFound,   ///< An image, file or ref does not exist.
    Denied,     ///< A server refused the credentials, or wants some.
    Transient,  ///< Trying again may work.
    Throttled,  ///< Trying again may work, after a longer wait.
    Damaged,    ///< Bytes differ from their digest, or break their format.
    Unsound,    ///< Bytes are as they were published, and are wrong all the same.
    Failed,     ///< The system, a server or a program said no.
};

struct FileLine {
    std::string file;
    int line = 0;
};

/// A failure: its cause, what was being done, and what the user can do about it.
class Error : public std::exception {
public:
    Error(ErrorKind kind, std::string cause, std::string hint = {}, FileLine origin = {});

    // Each of these formats a cause, as in `Error::bad_input("'{}' is not a size", text)`.
    template <typename... Args>
    static Error bad_input(fmt::format_string<Args...> cause, Args&&... args) {
        return {ErrorKind::BadInput, fmt::format(cause, std::forward<Args>(args)...)};
    }
    template <typename... Args>
    static Error not_found(fmt::format_string<Args...> cause, Args&&... args) {
        return {ErrorKind::NotFound, fmt::format(cause, std::forward<Args>(args)...)};
    }
    template <typename... Args>
    static Error transient(fmt::format_string<Args...> cause, Args&&... args) {
        return {ErrorKind::Transient, fmt::format(cause, std::forward<Args>(args)...)};
    }
    template <typename... Args>
    static Error damaged(fmt::format_string<Args...> cause, Args&&... args) {
        return {ErrorKind::Damaged, fmt::format(cause, std::forward<Args>(args)...)};
    }
    template <typename... Args>
    static Error failed(fmt::format_string<Args...> cause, Args&&... args) {
        return {ErrorKind::Failed, fmt::format(cause, std::forward<Args>(args)...)};
    }

    [[nodiscard]] Error with_hint(std::string hint) &&;
    template <typename... Args>
        requires(sizeof...(Args) > 0)
    [[nodiscard]] Error with_hint(fmt::format_string<Args...> hint, Args&&... args) && {
        return std::move(*this).with_hint(fmt::format(hint, std::forward<Args>(args)...));
    }

    /// Reads "outer context: inner context: cause".
    [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }
    [[nodiscard]] ErrorKind kind() const { return kind_; }
    [[nodiscard]] const std::string& hint() const { return hint_; }
    /// How long the server asked us to wait; zero if it did not say.
    [[nodiscard]] std::chrono::seconds retry_after() const { return retry_after_; }

    /// The line at fault in a file that people edit. The file's name is empty if there is none.
    [[nodiscard]] const FileLine& origin() const { return origin_; }

    /// An error that has an origin keeps it.
    void add_origin(FileLine origin);
    void add_context(std::string_view context);
    void set_retry_after(std::chrono::seconds delay) { retry_after_ = delay; }

private:
    ErrorKind kind_;
    std::string message_;
    std::string hint_;
    FileLine origin_;
    std::chrono::seconds retry_after_{};
};

/// The user, or a sibling task's failure, stopped the work. This type is no `Error`, so code that
/// recovers from errors cannot swallow it.
class Interrupted : public std::exception {
public:
    [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

/// The error's message and any hint, on one line.
std::string describe_with_hint(const Error& error);

/// Throws "cannot <action> <subject>: <system reason>".
[[noreturn]] void throw_system_error(std::string_view action, std::string_view subject,
                                     int code = errno);

/// Returns a system call's result, or throws if it is negative.
template <typename Result>
Result checked(Result result, std::string_view action, std::string_view subject) {
    if (result < 0) {
        throw_system_error(action, subject);
    }
    return result;
}

/// Runs `work`, and puts `context` in front of any Error that it throws.
template <typename Work>
decltype(auto) in_context(std::string_view context, Work&& work) {
    try {
        return std::forward<Work>(work)();
    } catch (Error& error) {
        error.add_context(context);
        throw;
    }
}

}  // namespace graft
