#include "init/with_limit.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>

#include "init/as_init.hpp"

namespace graft::init {

void run_with_open_files(std::span<char*> arguments) {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_max = std::min<rlim_t>(files.rlim_max, std::strtoull(arguments[1], nullptr, 10));
    files.rlim_cur = std::min<rlim_t>(files.rlim_max, std::strtoull(arguments[0], nullptr, 10));
    setrlimit(RLIMIT_NOFILE, &files);  // it cannot fail, since the hard limit does not rise
    become(arguments.subspan(2));
}

}  // namespace graft::init
