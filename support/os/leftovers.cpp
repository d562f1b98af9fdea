#include "support/os/leftovers.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "support/digest.hpp"
#include "support/os/atomic_file.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Identifies the boot and the PID namespace, within which a process id has its meaning.
const std::string& process_table() {
    static const std::string kTable = [] {
        std::error_code unknown;
        const fs::path name_space = fs::read_symlink("/proc/self/ns/pid", unknown);
        return Digest::of(boot_id() + (unknown ? random_hex(16) : name_space.native())).brief();
    }();
    return kTable;
}

}  // namespace

const std::string& boot_id() {
    static const std::string kBoot(
        trim(read_file_if_present("/proc/sys/kernel/random/boot_id").value_or(random_hex(16))));
    return kBoot;
}

std::string process_mark() {
    return fmt::format("{}.{}", process_table(), getpid());
}

bool has_ended(std::string_view mark) {
    const Cut parts = cut(mark, ".");
    const std::uint64_t pid = parse_unsigned(parts.after).value_or(0);
    return parts.before == process_table() && pid > 0 && pid <= INT32_MAX &&
           kill(static_cast<pid_t>(pid), 0) < 0 && errno == ESRCH;
}

bool is_temporary(const fs::path& path) {
    return path.filename().native().starts_with(TempPath::kPrefix);
}

std::vector<fs::path> leftovers_in(const fs::path& directory) {
    std::vector<fs::path> leftovers;
    std::error_code error;
    for (fs::directory_iterator entry(directory, error), end; !error && entry != end;
         entry.increment(error)) {
        std::string_view name = cut_last(entry->path().native(), "/").after;
        if (consume_prefix(name, TempPath::kPrefix) && has_ended(cut(name, "-").before)) {
            leftovers.push_back(entry->path());
        }
    }
    return leftovers;
}

void remove_leftovers_in(const fs::path& directory) {
    for (const fs::path& path : leftovers_in(directory)) {
        std::error_code in_use;
        fs::remove_all(path, in_use);
    }
}

}  // namespace graft
