#include "support/error.hpp"

#include <system_error>

namespace graft {

Error::Error(ErrorKind kind, std::string cause, std::string hint, FileLine origin)
    : kind_(kind), message_(std::move(cause)), hint_(std::move(hint)), origin_(std::move(origin)) {}

Error Error::with_hint(std::string hint) && {
    hint_ = std::move(hint);
    return std::move(*this);
}

void Error::add_origin(FileLine origin) {
    if (origin_.file.empty()) {
        origin_ = std::move(origin);
    }
}

void Error::add_context(std::string_view context) {
    message_ = fmt::format("{}: {}", context, message_);
}

std::string describe_with_hint(const Error& error) {
    return fmt::format("{}{}{}", error.what(), error.hint().empty() ? "" : "; ", error.hint());
}

void throw_system_error(std::string_view action, std::string_view subject, int code) {
    const bool disk_full = code == ENOSPC || code == EDQUOT;
    throw Error(
        code == ENOENT ? ErrorKind::NotFound : ErrorKind::Failed,
        fmt::format("cannot {} {}: {}", action, subject, std::generic_category().message(code)),
        disk_full ? "free some disk space and run the command again" : "");
}

}  // namespace graft
