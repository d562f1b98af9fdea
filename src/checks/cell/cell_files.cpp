#include "checks/cell/cell_files.hpp"

#include <fcntl.h>

#include "support/text/glob.hpp"

namespace graft {
namespace {

GlobTree tree_of(const RootedDirectory& root) {
    const auto list = [&](const std::string& path) {
        try {
            const Fd directory = root.open(path, O_PATH | O_DIRECTORY);
            return directory ? list_directory(path_of_descriptor(directory)) : Strings();
        } catch (const Error&) {
            return Strings();  // a loop of links, or another user's directory
        }
    };
    const auto is_real_directory = [&](const std::string& path) {
        return static_cast<bool>(root.open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW));
    };
    return {.list = list, .is_real_directory = is_real_directory};
}

}  // namespace

CellFiles::CellFiles(const Check& check, CheckRunner& runner) : runner_(&runner) {
    for (const std::string& glob : check.junit) {
        before_.merge(find(glob));
    }
    for (const MetricRule& rule : check.metrics) {
        before_.merge(rule.file.empty() ? Stamps() : find(rule.file));
    }
}

Strings CellFiles::written(const std::string& glob) const {
    Strings paths;
    for (const auto& [path, time] : find(glob)) {
        if (before_.contains(path) && before_.at(path) == time) {
            throw Error::failed("this run did not write {}", path);
        }
        paths.push_back(path);
    }
    if (paths.empty()) {
        throw Error::failed("no file matches {}", glob);
    }
    return paths;
}

SourcePtr CellFiles::open(const std::string& path) const {
    if (const auto file = runner_->root().open_regular(path)) {
        return file->open();
    }
    throw Error::failed("{} is gone", path);
}

Strings CellFiles::keep(const std::string& glob, const fs::path& directory,
                        const Secrets& secrets) const {
    Stamps found = find(glob);
    found.merge(find(glob + "/**"));
    Strings names;
    for (const auto& [path, time] : found) {
        const fs::path copy = directory / names.emplace_back(secrets.mask(path.substr(1)));
        make_directories(copy.parent_path());
        FileSink file(copy);
        MaskingSink masked(secrets, file);
        copy_stream(*open(path), masked);
        masked.finish();
    }
    return names;
}

CellFiles::Stamps CellFiles::find(const std::string& glob) const {
    const RootedDirectory root = runner_->root();
    const ImagePath pattern =
        ImagePath().navigate(escape_glob(runner_->workdir().str())).navigate(glob);
    Stamps found;
    for (const std::string& path : expand_glob(pattern.str(), tree_of(root))) {
        try {
            if (const Fd file = root.open(path, O_PATH);
                file && fs::is_regular_file(path_of_descriptor(file))) {
                found[path] = fs::last_write_time(path_of_descriptor(file));
            }
        } catch (const Error&) {
            // Ignored: a loop of links is no file.
        }
    }
    return found;
}

}  // namespace graft
