#include "layers/python/install.hpp"

#include <sys/stat.h>

#include <map>

#include "layers/python/entry_points.hpp"
#include "layers/python/record.hpp"
#include "layers/python/version.hpp"
#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

bool python_fits(const PythonEnvironment& python, const std::string& wanted) {
    try {
        // Where the patch level is unknown, a late one may be meant.
        return satisfies(python.version(), wanted) ||
               (!python.patch && satisfies(python.version() + ".99", wanted));
    } catch (const Error&) {
        return true;  // like pip, go on if the requirement is malformed
    }
}

void require_python_version(const Wheel& wheel, const PythonEnvironment& python) {
    if (const std::string wanted = wheel.metadata.get("Requires-Python");
        !python_fits(python, wanted)) {
        throw Error::bad_input("it requires Python {}, but {} is {}", wanted,
                               python.interpreter.str(), python.version())
            .with_hint("use another version of the project, or another Python with 'python:'");
    }
}

std::uint32_t mode_of(const ZipMember& member) {
    return S_ISREG(member.unix_mode) && (member.unix_mode & 0111U) != 0 ? kExecutableMode
                                                                        : kPlainMode;
}

std::string direct_url_json(const Wheel& wheel) {
    const Json archive = {{"hash", "sha256=" + wheel.digest.hex()},
                          {"hashes", {{"sha256", wheel.digest.hex()}}}};
    return compact_json({{"archive_info", archive}, {"url", wheel.url}});
}

/// Works out every file of an installation, and its RECORD.
class Installation {
public:
    Installation(const Wheel& wheel, const PythonEnvironment& python, Spool& spool)
        : wheel_(&wheel),
          python_(&python),
          site_(directory_of(wheel.root_area)),
          entry_points_(parse_entry_points(wheel.entry_points, python.minor)) {
        for_each_record_row(wheel.record.read(), [&](const RecordRow& row) { record_.put(row); });
        wheel.for_each_file([&](const WheelFile& file) { add_from_wheel(file); });
        for (const auto& [name, target] : entry_points_) {
            generate(python.scheme.scripts / name, kExecutableMode,
                     launcher_script(name, target, python.interpreter));
        }
        const ImagePath dist_info = site_ / wheel.dist_info;
        generate(dist_info / "INSTALLER", kPlainMode, "graft\n");
        if (wheel.origin != WheelOrigin::Needed) {
            generate(dist_info / "REQUESTED", kPlainMode, "");
        }
        if (wheel.origin == WheelOrigin::Direct) {
            generate(dist_info / "direct_url.json", kPlainMode, direct_url_json(wheel));
        }
        const ImagePath record = dist_info / "RECORD";
        record_.put({.path = record.relative_to(site_)});
        const Content csv = spool.add([&](Sink& sink) { record_.write_to(sink); });
        generated_[record] = {.path = record, .entry = {.mode = kPlainMode}, .content = csv};
    }

    /// What is generated takes the place of any file that the wheel has there.
    SourceTree files() && {
        files_.remove_if([&](const SourceFile& file) { return generated_.contains(file.path); });
        for (const auto& [path, file] : generated_) {
            files_.push_back(file);
        }
        return std::move(files_);
    }

private:
    [[nodiscard]] ImagePath directory_of(WheelArea area) const {
        const Scheme& scheme = python_->scheme;
        return area == &Scheme::headers
                   ? scheme.headers / replace_all(wheel_->name.project, "_", "-")
                   : scheme.*area;
    }

    /// Old wheels ship ready-made launchers beside the entry points that replace them.
    [[nodiscard]] bool is_superseded(std::string_view script) const {
        for (const std::string_view suffix : {".exe", "-script.py", ".pya"}) {
            consume_suffix(script, suffix);
        }
        return entry_points_.contains(std::string(script));
    }

    void add_from_wheel(const WheelFile& file) {
        const ImagePath path = directory_of(file.area) / file.path.relative();
        if (file.area == &Scheme::scripts && is_superseded(path.name())) {
            record_.erase(file.member.name);
            return;
        }
        // The wheel's own hashes are copied unchecked: PyTorch's reused wheels have stale ones.
        record_.move(file.member.name, path.relative_to(site_));
        if (file.area == &Scheme::scripts && starts_with_placeholder(file.member)) {
            const std::string body(cut(file.member.read(), "\n").after);
            generate(path, mode_of(file.member), shebang_for(python_->interpreter) + body);
            return;
        }
        files_.push_back(
            {.path = path, .entry = {.mode = mode_of(file.member)}, .content = file.content});
    }

    static bool starts_with_placeholder(const ZipMember& script) {
        constexpr std::string_view kPlaceholder = "#!python";
        std::string start(kPlaceholder.size(), '\0');
        read_fully(*script.open(), start);
        return start == kPlaceholder;
    }

    void generate(const ImagePath& path, std::uint32_t mode, std::string content) {
        constexpr std::uint64_t kMaxScripts = 10'000;
        constexpr std::uint64_t kMaxBytes = 256 * kMiB;
        require_count_within(++generated_files_, kMaxScripts, "scripts");
        require_size_within(generated_bytes_ += content.size(), kMaxBytes,
                            "the sum of its scripts");
        record_.put(RecordRow::of(path.relative_to(site_), content));
        generated_[path] = {.path = path,
                            .entry = {.mode = mode},
                            .content = Content::of_bytes(std::move(content))};
    }

    const Wheel* wheel_;
    const PythonEnvironment* python_;
    ImagePath site_;
    EntryPoints entry_points_;
    Record record_;
    SourceTree files_;
    /// Generated files are held in memory.
    std::map<ImagePath, SourceFile> generated_;
    std::uint64_t generated_files_ = 0;
    std::uint64_t generated_bytes_ = 0;
};

}  // namespace

SourceTree plan_installation(const Wheel& wheel, const PythonEnvironment& python,
                             const MergedView& files, Spool& spool) {
    require_fitting_tags(wheel.name, python, files);
    require_python_version(wheel, python);
    return Installation(wheel, python, spool).files();
}

}  // namespace graft
