#pragma once

#include <deque>
#include <map>

#include "dockerfile/ignore.hpp"
#include "layers/change/docker_copy.hpp"
#include "layers/change/host_tree.hpp"

namespace graft {

/// A build's directory as the one layer of a view, so that no link leads out of it. It is looked at
/// only as far as COPY asks. All in it is root's, and has the time of a new file.
class BuildContext final : LayerFiles {
public:
    struct Settings {
        fs::path directory;
        IgnoreRules ignored;
        HostFilter filter;
        /// For a checkout of graft's own, whose modes would otherwise depend on the umask.
        bool has_git_modes = false;
    };

    explicit BuildContext(Settings settings);

    /// Hashes the files, which must be unchanged when they are read.
    [[nodiscard]] std::vector<CopySource> select(const std::vector<std::string>& patterns) const;

private:
    struct Node {
        ImagePath path;
        Entry entry;
    };

    [[nodiscard]] NodeId root() const override { return 0; }
    [[nodiscard]] std::optional<NodeId> child(NodeId directory,
                                              std::string_view name) const override;
    [[nodiscard]] std::vector<std::string> names(NodeId directory) const override;
    [[nodiscard]] Entry entry(NodeId node) const override { return nodes_[node].entry; }
    [[nodiscard]] std::uint32_t content_of(NodeId file) const override { return file; }
    [[nodiscard]] std::string read(NodeId file) const override {
        return read_file(host_path(nodes_[file].path));
    }

    [[nodiscard]] fs::path host_path(const ImagePath& path) const {
        return settings_.directory / path.relative();
    }
    [[nodiscard]] std::optional<NodeId> examine(const ImagePath& path) const;

    Settings settings_;
    mutable std::deque<Node> nodes_;
    mutable std::map<ImagePath, std::optional<NodeId>> known_;
};

}  // namespace graft
