#include "harness.hpp"

#include <cstdint>
#include <map>
#include <stdexcept>

#include "support/error.hpp"
#include "support/os/atomic_file.hpp"
#include "support/text/strings.hpp"

namespace graft::fuzz {

bool accepts(const std::function<void()>& work) {
    try {
        work();
    } catch (const Error&) {
        return false;
    }
    return true;
}

void require(bool holds, const char* property) {
    if (!holds) {
        throw std::logic_error(property);
    }
}

fs::path as_file(std::string_view bytes, const char* name) {
    static const TempPath kDirectory = TempPath::directory(fs::temp_directory_path());
    fs::path path = kDirectory.path() / name;
    write_file(path, bytes);
    return path;
}

Reporter& silence() {
    class Silence final : public Reporter {
        void note(std::string_view /*message*/) override {}
        void warn(std::string_view /*message*/) override {}
        void echo(std::string_view /*output*/) override {}
        void show(std::weak_ptr<const Activity> /*activity*/) override {}
    };
    static Silence reporter;
    return reporter;
}

}  // namespace graft::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    namespace fuzz = graft::fuzz;
    static const auto kTarget =
        std::map<std::string, void (*)(const std::string&)>{{"deflate", fuzz::deflate},
                                                            {"layer", fuzz::layer},
                                                            {"index", fuzz::index},
                                                            {"spans", fuzz::spans},
                                                            {"zip", fuzz::zip},
                                                            {"python", fuzz::python},
                                                            {"words", fuzz::words},
                                                            {"recipe", fuzz::recipe},
                                                            {"dockerfile", fuzz::dockerfile},
                                                            {"documents", fuzz::documents},
                                                            {"reports", fuzz::reports},
                                                            {"binaries", fuzz::binaries}}
            .at(graft::environment_variable("GRAFT_FUZZ_TARGET").value_or(""));
    fuzz::accepts([&] { kTarget({data, size}); });
    return 0;
}
