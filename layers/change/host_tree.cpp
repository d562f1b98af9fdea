#include "layers/change/host_tree.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "layers/change/spool.hpp"
#include "support/glob.hpp"
#include "support/parallel.hpp"

namespace graft {
namespace {

class Collector {
public:
    explicit Collector(const HostFilter& filter) : filter_(&filter) {}

    void add_children(const fs::path& directory, const ImagePath& path) {
        for (const std::string& name : list_directory(directory)) {
            add(directory / name, path / name);
        }
    }

    void add(const fs::path& host_path, const ImagePath& path) {
        if (filter_->exclusions.excludes(path)) {
            return;
        }
        struct stat status{};
        checked(lstat(host_path.c_str(), &status), "examine", host_path.native());
        if (!S_ISLNK(status.st_mode) && filter_->skips(host_path)) {
            return;
        }
        if (S_ISDIR(status.st_mode)) {
            tree_.push_back({.path = path, .entry = Entry::directory({})});
            add_children(host_path, path);
        } else if (S_ISLNK(status.st_mode)) {
            tree_.push_back(
                {.path = path, .entry = Entry::symlink(fs::read_symlink(host_path), {})});
        } else if (S_ISREG(status.st_mode)) {
            const bool executable = (status.st_mode & S_IXUSR) != 0;
            unhashed_.emplace_back(tree_.size(), host_path.native());
            tree_.push_back(
                {.path = path, .entry = {.mode = executable ? kExecutableMode : kPlainMode}});
        } else {
            throw Error(ErrorKind::BadInput,
                        fmt::format("{} is not a file, directory or link", host_path.native()),
                        "leave it out with 'exclude'");
        }
    }

    SourceTree finish() && {
        parallel_for(unhashed_.size(), cpu_count(), [&](std::size_t i) {
            const InputFile file(unhashed_[i].second);
            tree_[unhashed_[i].first].content =
                Content::of_file(file.path(), file.size(), Digest::of(*file.open()));
        });
        return std::move(tree_);
    }

    SourceTree finish_into(Spool& spool) && {
        for (const auto& [position, path] : unhashed_) {
            tree_[position].content = spool.add(*InputFile(path).open());
        }
        return std::move(tree_);
    }

private:
    const HostFilter* filter_;
    SourceTree tree_;
    std::vector<std::pair<std::size_t, std::string>> unhashed_;
};

}  // namespace

bool HostFilter::skips(const fs::path& path) const {
    return std::ranges::any_of(skipped, [&](const fs::path& each) {
        std::error_code absent;
        return fs::equivalent(path, each, absent);
    });
}

bool HostFilter::skips_parent_of(const fs::path& top, const ImagePath& path) const {
    const ImagePath parent = path.parent();
    return !parent.is_root() && (skips(top / parent.relative()) || skips_parent_of(top, parent));
}

SourceTree read_host_directory(const fs::path& directory, const HostFilter& filter) {
    Collector collector(filter);
    collector.add_children(directory, ImagePath());
    return std::move(collector).finish();
}

SourceTree spool_host_directory(const fs::path& directory, const fs::path& scratch) {
    const HostFilter none;
    Collector collector(none);
    collector.add_children(directory, ImagePath());
    Spool spool(scratch);
    return std::move(collector).finish_into(spool);
}

SourceTree read_host_file(const fs::path& file, const HostFilter& filter) {
    Collector collector(filter);
    collector.add(fs::canonical(file), ImagePath() / file.filename().native());
    return std::move(collector).finish();
}

SourceTree read_host_paths(const fs::path& directory, const std::vector<ImagePath>& paths) {
    const HostFilter none;
    Collector collector(none);
    for (const ImagePath& path : paths) {
        collector.add(directory / path.relative(), path);
    }
    return std::move(collector).finish();
}

SourceTree read_host_glob(const fs::path& directory, const std::string& pattern,
                          const HostFilter& filter) {
    const fs::path top =
        directory / fs::path(pattern.substr(0, pattern.find_first_of("*?["))).parent_path();
    Collector collector(filter);
    std::set<ImagePath> taken;
    for (const fs::path& match : match_host_paths(directory, pattern)) {
        const ImagePath path =
            ImagePath() /
            match.lexically_normal().lexically_relative(top.lexically_normal()).native();
        bool covered = filter.skips_parent_of(top, path);
        for (ImagePath parent = path.parent(); !parent.is_root(); parent = parent.parent()) {
            covered = covered || taken.contains(parent);
        }
        if (!covered) {
            collector.add(match, path);
            taken.insert(path);
        }
    }
    return std::move(collector).finish();
}

std::vector<fs::path> match_host_paths(const fs::path& directory, const std::string& pattern) {
    // A name that exists is taken as it is, even if it has brackets in it.
    if (path_exists(directory / pattern)) {
        return {directory / pattern};
    }
    const GlobTree host{.list =
                            [&](const std::string& path) {
                                std::error_code ignored;
                                return fs::is_directory(directory / path, ignored)
                                           ? list_directory(directory / path)
                                           : std::vector<std::string>();
                            },
                        .is_real_directory =
                            [&](const std::string& path) {
                                return fs::is_directory(fs::symlink_status(directory / path));
                            }};
    std::vector<fs::path> paths;
    for (const std::string& match : expand_glob(pattern, host)) {
        paths.push_back(directory / match);
    }
    if (paths.empty()) {
        throw Error(ErrorKind::NotFound,
                    fmt::format("{} {}", (directory / pattern).lexically_normal().native(),
                                has_wildcards(pattern) ? "matches nothing" : "does not exist"),
                    "check the path; a relative one starts in the recipe's directory");
    }
    return paths;
}

}  // namespace graft
