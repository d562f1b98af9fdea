#include "layers/python/install.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "layers/python/entry_points.hpp"
#include "layers/python/installed.hpp"
#include "layers/python/uninstall.hpp"
#include "layers/python/version.hpp"
#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

using Area = WheelFile::Area;

void require_python_version(const Wheel& wheel, const PythonEnvironment& python) {
    const std::string wanted = wheel.metadata.get("Requires-Python");
    bool fits = true;  // like pip, go on if the requirement makes no sense
    best_effort(
        [&] {
            // Where the patch level is unknown, a late one may be meant.
            fits = satisfies(python.version(), wanted) ||
                   (!python.patch && satisfies(python.version() + ".99", wanted));
        },
        [](const Error& /*malformed*/) {});
    if (!fits) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("it requires Python {}, but {} is {}", wanted,
                                python.interpreter.str(), python.version()),
                    "use another version of the project, or another Python with 'python:'");
    }
}

Owner owner_of_nearest(ImagePath directory, const MergedView& files) {
    while (!directory.is_root() && !files.exists(directory)) {
        directory = directory.parent();
    }
    return directory.is_root() ? Owner{} : files.stat(directory).value_or(Entry{}).owner;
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
    struct File {
        ImagePath path;
        std::uint32_t mode;
        Content content;
    };

    Installation(const Wheel& wheel, const PythonEnvironment& python)
        : wheel_(&wheel),
          python_(&python),
          site_(directory_of(wheel.root_area)),
          entry_points_(parse_entry_points(wheel.entry_points, python.minor)) {
        for (const RecordRow& row : wheel.record) {
            rows_[row.path] = row;
        }
        for (const WheelFile& file : wheel.files) {
            add_from_wheel(file);
        }
        for (const EntryPoint& script : entry_points_) {
            generate(python.scheme.scripts / script.name, kExecutableMode,
                     launcher_script(script, python.interpreter));
        }
        const ImagePath dist_info = site_ / wheel.dist_info;
        generate(dist_info / "INSTALLER", kPlainMode, "graft\n");
        generate(dist_info / "REQUESTED", kPlainMode, "");
        generate(dist_info / "direct_url.json", kPlainMode, direct_url_json(wheel));
        add_record(dist_info / "RECORD");
    }

    [[nodiscard]] const std::vector<File>& files() const { return files_; }
    [[nodiscard]] const ImagePath& site() const { return site_; }

private:
    [[nodiscard]] ImagePath directory_of(Area area) const {
        const Scheme& scheme = python_->scheme;
        switch (area) {
            case Area::Purelib:
                return scheme.purelib;
            case Area::Platlib:
                return scheme.platlib;
            case Area::Scripts:
                return scheme.scripts;
            case Area::Headers:
                return scheme.headers / replace_all(wheel_->name.project, "_", "-");
            case Area::Data:
                break;
        }
        return scheme.prefix;
    }

    /// Old wheels ship ready-made launchers beside the entry points that replace them.
    [[nodiscard]] bool is_superseded(std::string_view script) const {
        for (const std::string_view suffix : {".exe", "-script.py", ".pya"}) {
            consume_suffix(script, suffix);
        }
        return std::ranges::count(entry_points_, script, &EntryPoint::name) > 0;
    }

    void add_from_wheel(const WheelFile& file) {
        const ImagePath path = directory_of(file.area) / file.path.relative();
        // The wheel's own hashes are copied unchecked: PyTorch's reused wheels have stale ones.
        auto listed = rows_.extract(file.member.name);
        RecordRow row = listed ? std::move(listed.mapped()) : RecordRow{};
        if (file.area == Area::Scripts && is_superseded(path.name())) {
            return;
        }
        if (file.area == Area::Scripts && starts_with_placeholder(file.member)) {
            const std::string body(cut(file.member.read(), "\n").after);
            generate(path, mode_of(file.member), shebang_for(python_->interpreter) + body);
            return;
        }
        row.path = path.relative_to(site_);
        rows_[row.path] = row;
        files_.push_back({.path = path,
                          .mode = mode_of(file.member),
                          .content = Content::of_zip_member(file.member, wheel_->digest)});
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
        const RecordRow row = RecordRow::of(path.relative_to(site_), content);
        rows_[row.path] = row;
        std::erase_if(files_, [&](const File& file) { return file.path == path; });
        files_.push_back(
            {.path = path, .mode = mode, .content = Content::of_bytes(std::move(content))});
    }

    void add_record(const ImagePath& path) {
        const std::string own = path.relative_to(site_);
        rows_[own] = {.path = own};
        std::vector<RecordRow> rows;
        rows.reserve(rows_.size());
        for (const auto& [name, row] : rows_) {
            rows.push_back(row);
        }
        generate(path, kPlainMode, format_record(std::move(rows)));
    }

    const Wheel* wheel_;
    const PythonEnvironment* python_;
    ImagePath site_;
    std::vector<EntryPoint> entry_points_;
    std::map<std::string, RecordRow> rows_;
    std::vector<File> files_;
    /// These are held in memory.
    std::uint64_t generated_files_ = 0;
    std::uint64_t generated_bytes_ = 0;
};

}  // namespace

void install(const Wheel& wheel, const PythonEnvironment& python, std::optional<Owner> owner,
             ChangeSet& changes, Reporter& reporter) {
    const MergedView& files = changes.view();
    require_fitting_tags(wheel.name, python, files);
    require_python_version(wheel, python);
    const Installation installation(wheel, python);
    const Owner chosen_owner = owner ? *owner : owner_of_nearest(installation.site(), files);
    const Removal removal = uninstall(wheel.name.project, python, changes);

    std::set<ImagePath> occupied;
    for (const Installation::File& file : installation.files()) {
        if (files.lstat(file.path)) {
            occupied.insert(file.path);
        }
    }
    for (const auto& [other, paths] : claims_on(occupied, files, python.scheme)) {
        reporter.warn(fmt::format(
            "{} overwrites files of {}: {}; if it replaces that project, 'uninstall' it first",
            removal.project, other, list_briefly(paths)));
    }
    for (const Installation::File& file : installation.files()) {
        changes.add_file(file.path, file.mode, chosen_owner, file.content);
    }
    report_side_effects(removal, python, files, reporter);
}

}  // namespace graft
