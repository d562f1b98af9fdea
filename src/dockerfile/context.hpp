#pragma once

#include "layers/change/docker_copy.hpp"
#include "layers/change/host_tree.hpp"
#include "layers/change/ignore_rules.hpp"
#include "layers/files/layer_tree.hpp"

namespace graft {

/// A build's directory as the one layer of a view, so that no link leads out of it. Files are
/// examined only when COPY asks for them. Each belongs to root, and has the time of a new file.
class BuildContext final : LayerFiles {
public:
    struct Settings {
        fs::path directory;
        IgnoreRules ignored;
        HostFilter filter;
        /// Set for graft's own checkouts, whose modes would otherwise depend on the umask.
        bool has_git_modes = false;
    };

    explicit BuildContext(Settings settings);

    /// Hashes the files, which must be unchanged when they are read.
    [[nodiscard]] std::vector<CopySource> select(const SourceChoice& choice) const;

private:
    [[nodiscard]] NodeId root() const override { return 0; }
    [[nodiscard]] std::optional<NodeId> child(NodeId directory,
                                              std::string_view name) const override;
    [[nodiscard]] Strings names(NodeId directory) const override;
    [[nodiscard]] Entry entry(NodeId node) const override { return seen_.entry(node); }
    [[nodiscard]] std::uint32_t content_of(NodeId file) const override { return file; }
    [[nodiscard]] std::string read(NodeId file) const override {
        return read_file(host_path(seen_.path_of(file)));
    }

    [[nodiscard]] fs::path host_path(const ImagePath& path) const {
        return settings_.directory / path.relative();
    }
    [[nodiscard]] std::optional<NodeId> examine(NodeId directory, std::string_view name) const;

    Settings settings_;
    /// The entries of the context that have been examined so far.
    mutable LayerTree seen_{nullptr};
};

/// The key is a `FromContext`'s name.
using BuildContexts = std::map<std::string, BuildContext>;

}  // namespace graft
