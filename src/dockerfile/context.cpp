#include "dockerfile/context.hpp"

#include <sys/stat.h>

#include "layers/change/git_credentials.hpp"
#include "layers/content/host_contents.hpp"
#include "support/text/strings.hpp"

namespace graft {

BuildContext::BuildContext(Settings settings) : settings_(std::move(settings)) {
    if (!fs::is_directory(settings_.directory)) {
        throw Error::bad_input("the context {} is not a directory",
                               settings_.directory.lexically_normal().native());
    }
}

std::vector<CopySource> BuildContext::select(const SourceChoice& choice) const {
    const auto contents = std::make_shared<HostContents>();
    std::vector<CopySource> sources = select_sources(
        MergedView().with(*this), choice, [&](const ImagePath& path, SourceFile& source) {
            source.content = contents->add(host_path(path), fs::file_size(host_path(path)));
        });
    // Each COPY has a memory of its own, since one forgets what it is not asked for.
    const fs::path& memory = settings_.filter.digest_memory;
    contents->hash_all(memory.empty()
                           ? memory
                           : memory.parent_path() /
                                 Digest::of(memory.native() + join(choice.patterns, "\n")).hex());
    for (CopySource& source : sources) {
        if (source.is_directory) {
            remove_git_credentials(source.files, source.name);
        }
    }
    return sources;
}

std::optional<NodeId> BuildContext::child(NodeId directory, std::string_view name) const {
    if (!entry(directory).is_directory()) {
        return std::nullopt;
    }
    const auto known = seen_.child(directory, name);
    return known ? known : examine(directory, name);
}

Strings BuildContext::names(NodeId directory) const {
    Strings names = entry(directory).is_directory()
                        ? list_directory(host_path(seen_.path_of(directory)))
                        : Strings();
    std::erase_if(names, [&](const std::string& name) { return !child(directory, name); });
    return names;
}

std::optional<NodeId> BuildContext::examine(NodeId directory, std::string_view name) const {
    const ImagePath path = seen_.path_of(directory) / name;
    const fs::path file = host_path(path);
    struct stat status{};
    if (lstat(file.c_str(), &status) < 0) {
        if (errno != ENOENT) {
            throw_system_error("examine", file.native());
        }
        return std::nullopt;
    }
    Entry entry{.type = entry_type_of(status.st_mode),
                .mode = status.st_mode & ALLPERMS,
                .link_target = S_ISLNK(status.st_mode) ? fs::read_symlink(file).native() : ""};
    const bool is_ignored = settings_.ignored.ignores(path);
    if (S_ISSOCK(status.st_mode) || S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode) ||
        (!S_ISLNK(status.st_mode) && settings_.filter.skips(file)) ||
        (is_ignored && (!entry.is_directory() || !settings_.ignored.may_spare_below(path)))) {
        return std::nullopt;
    }
    if (settings_.has_git_modes && !S_ISLNK(status.st_mode)) {
        entry.mode = (entry.mode & S_IXUSR) != 0 ? kExecutableMode : kPlainMode;
    }
    const NodeId id = seen_.put(directory, name, std::move(entry));
    if (is_ignored && names(id).empty()) {
        seen_.erase(directory, name);
        return std::nullopt;
    }
    return id;
}

}  // namespace graft
