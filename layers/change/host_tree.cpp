#include "layers/change/host_tree.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "layers/change/git_credentials.hpp"
#include "layers/content/host_contents.hpp"
#include "layers/content/spool.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// Whether a file denies its group or others the reading that its directory allows them.
bool is_more_private(mode_t mode, mode_t directory) {
    return (directory & ~mode & (S_IRGRP | S_IROTH)) != 0;
}

mode_t host_mode(const fs::path& path) {
    return static_cast<mode_t>(fs::status(path).permissions());
}

class Collector {
public:
    /// With a spool, the contents are copied into it.
    explicit Collector(const HostFilter& filter, Spool* spool = nullptr)
        : filter_(&filter), spool_(spool) {}

    /// The named directory may be private. Its contents stay private if the filter says so.
    void add_contents(const fs::path& directory) {
        const mode_t mode = host_mode(directory);
        add_children(directory, ImagePath(),
                     {.mode = mode,
                      .is_private = filter_->private_files == PrivateFiles::Keep &&
                                    is_more_private(mode, host_mode(directory / ".."))});
    }

    /// The directories that `path` names on its way count for its privacy too.
    void add_one(const fs::path& host_path, const ImagePath& path) {
        fs::path directory = fs::absolute(host_path).parent_path();
        Parent parent{.mode = host_mode(directory)};
        for (std::size_t level = 1; level < path.parts().size(); ++level) {
            const mode_t mode = host_mode(directory);
            directory = directory.parent_path();
            parent.is_private = parent.is_private || is_more_private(mode, host_mode(directory));
        }
        add(host_path, path, parent);
    }

    SourceTree finish() && {
        if (!refused_.empty()) {
            throw Error::bad_input("anybody with the image could read what is private here: {}",
                                   list_briefly(refused_))
                .with_hint(
                    "leave it out with 'exclude', keep it private with 'private: true', or open it up with 'chmod go+r'");
        }
        contents_->hash_all(filter_->digest_memory);
        return std::move(tree_);
    }

private:
    struct Parent {
        mode_t mode = 0;
        bool is_private = false;
    };

    void add_children(const fs::path& directory, const ImagePath& path, Parent parent) {
        for (const std::string& name : list_directory(directory)) {
            add(directory / name, path / name, parent);
        }
    }

    void add(const fs::path& host_path, const ImagePath& path, Parent parent) {
        if (filter_->exclusions.matches(path)) {
            return;
        }
        struct stat status{};
        checked(lstat(host_path.c_str(), &status), "examine", host_path.native());
        if (S_ISLNK(status.st_mode)) {
            tree_.push_back(
                {.path = path, .entry = Entry::symlink(fs::read_symlink(host_path), {})});
            return;
        }
        if (filter_->skips(host_path)) {
            return;
        }
        // git's own files are cleared of credentials instead.
        const bool is_private =
            filter_->private_files != PrivateFiles::Ignore &&
            (parent.is_private || is_more_private(status.st_mode, parent.mode)) &&
            !is_gits_own(path);
        const bool is_executable = S_ISDIR(status.st_mode) || (status.st_mode & S_IXUSR) != 0;
        const std::uint32_t mode =
            (is_executable ? kExecutableMode : kPlainMode) & (is_private ? S_IRWXU : ACCESSPERMS);
        if (is_private && filter_->private_files == PrivateFiles::Refuse) {
            refused_.push_back(host_path.lexically_normal());
        } else if (S_ISDIR(status.st_mode)) {
            tree_.push_back({.path = path, .entry = {.type = EntryType::Directory, .mode = mode}});
            add_children(host_path, path, {.mode = status.st_mode, .is_private = is_private});
        } else if (S_ISREG(status.st_mode)) {
            tree_.push_back({.path = path,
                             .entry = {.mode = mode},
                             .content = content_of(host_path, status.st_size)});
        } else {
            throw Error::bad_input("{} is not a file, directory or link", host_path.native())
                .with_hint("leave it out with 'exclude'");
        }
    }

    Content content_of(const fs::path& file, off_t size) {
        return spool_ != nullptr ? spool_->add(*InputFile(file).open())
                                 : contents_->add(file, static_cast<std::uint64_t>(size));
    }

    const HostFilter* filter_;
    Spool* spool_;
    std::shared_ptr<HostContents> contents_ = std::make_shared<HostContents>();
    SourceTree tree_;
    Strings refused_;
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
    collector.add_contents(directory);
    return std::move(collector).finish();
}

SourceTree spool_host_directory(const fs::path& directory, const fs::path& scratch) {
    const HostFilter none;
    Spool spool(scratch);
    Collector collector(none, &spool);
    collector.add_contents(directory);
    return std::move(collector).finish();
}

SourceTree read_host_file(const fs::path& file, const HostFilter& filter) {
    Collector collector(filter);
    collector.add_one(fs::canonical(file), ImagePath() / file.filename().native());
    return std::move(collector).finish();
}

SourceTree read_host_paths(const fs::path& directory, const std::vector<ImagePath>& paths,
                           const HostFilter& filter) {
    Collector collector(filter);
    for (const ImagePath& path : paths) {
        collector.add_one(directory / path.relative(), path);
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
            collector.add_one(match, path);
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
    const auto list = [&](const std::string& path) {
        std::error_code ignored;
        return fs::is_directory(directory / path, ignored) ? list_directory(directory / path)
                                                           : Strings();
    };
    const auto is_real_directory = [&](const std::string& path) {
        return fs::is_directory(fs::symlink_status(directory / path));
    };
    const GlobTree host{.list = list, .is_real_directory = is_real_directory};
    auto paths = transformed(expand_glob(pattern, host),
                             [&](const std::string& match) { return directory / match; });
    if (paths.empty()) {
        throw Error::not_found("{} {}", (directory / pattern).lexically_normal().native(),
                               has_wildcards(pattern) ? "matches nothing" : "does not exist")
            .with_hint("check the path; a relative one starts in the recipe's directory");
    }
    return paths;
}

}  // namespace graft
