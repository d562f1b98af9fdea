#include "dockerfile/context.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "layers/files/file_type.hpp"

namespace graft {

BuildContext::BuildContext(Settings settings)
    : settings_(std::move(settings)), nodes_{{.entry = Entry::directory({})}} {
    if (!fs::is_directory(settings_.directory)) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("the context {} is not a directory",
                                settings_.directory.lexically_normal().native()));
    }
}

std::vector<CopySource> BuildContext::select(const std::vector<std::string>& patterns) const {
    return select_sources(
        MergedView().with(*this), patterns, [this](const ImagePath& path, SourceFile& source) {
            const InputFile file(host_path(path));
            source.content = Content::of_file(file.path(), file.size(), Digest::of(*file.open()));
        });
}

std::optional<NodeId> BuildContext::child(NodeId directory, std::string_view name) const {
    if (!nodes_[directory].entry.is_directory()) {
        return std::nullopt;
    }
    const ImagePath path = nodes_[directory].path / name;
    if (!known_.contains(path)) {
        known_.emplace(path, examine(path));
    }
    return known_.at(path);
}

std::vector<std::string> BuildContext::names(NodeId directory) const {
    const Node& node = nodes_[directory];
    std::vector<std::string> names = node.entry.is_directory()
                                         ? list_directory(host_path(node.path))
                                         : std::vector<std::string>();
    std::erase_if(names, [&](const std::string& name) { return !child(directory, name); });
    return names;
}

std::optional<NodeId> BuildContext::examine(const ImagePath& path) const {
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
    nodes_.push_back({.path = path, .entry = std::move(entry)});
    const auto id = static_cast<NodeId>(nodes_.size() - 1);
    return is_ignored && names(id).empty() ? std::nullopt : std::optional(id);
}

}  // namespace graft
