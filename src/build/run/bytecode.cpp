#include "build/run/bytecode.hpp"

namespace graft {
namespace {

constexpr const char* kList = "/dev/graft-sources";

/// A checked hash stays right whatever the files' times are. Like pip, the program skips a source
/// that does not compile.
constexpr const char* kProgram = R"(
import functools, multiprocessing, os, py_compile, sys
compile_one = functools.partial(py_compile.compile, quiet=2, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH)
with open(sys.argv[1], "rb") as listing:
    sources = [os.fsdecode(path) for path in listing.read().split(b"\0") if path]
with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0)), maxtasksperchild=1) as pool:
    pool.map(compile_one, sources, chunksize=64)
)";

}  // namespace

BytecodeJob::BytecodeJob(const ImagePath& interpreter, const ChangeSet& installed,
                         const fs::path& scratch)
    : step_{.command = {interpreter.str(), "-B", "-S", "-W", "ignore", "-c", kProgram, kList},
            .text = "compile bytecode with " + interpreter.str(),
            // A fixed seed, and a fresh process for each batch, give the same bytes every time.
            .env = {{"PYTHONHASHSEED", "0"}, {"PYTHONPYCACHEPREFIX", ""}, {"PYTHONPATH", ""}},
            .user = "0:0",
            .workdir = "/dev",
            .network = Network::None},
      list_(scratch) {
    std::string sources;
    installed.members()([&](std::string_view name, const Entry& entry, const Content* content) {
        if (content != nullptr && name.ends_with(".py")) {
            sources.append("/").append(name) += '\0';
            owner_ = entry.owner;
        }
    });
    write_file(list_.path(), sources);
}

Volume BytecodeJob::list() const {
    return {.host = list_.path(), .target = ImagePath::parse(kList), .read_only = true};
}

void BytecodeJob::collect(const LayerMembers& changed, ChangeSet& changes) const {
    changed([&](std::string_view name, const Entry& /*entry*/, const Content* content) {
        if (content != nullptr && name.ends_with(".pyc")) {
            changes.add_file(ImagePath() / name, kPlainMode, owner_, *content);
        }
    });
}

}  // namespace graft
