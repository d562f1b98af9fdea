#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "registry/image.hpp"

namespace graft {

/// Lists more repositories to take indexes from. `--index-from` adds to it.
inline constexpr const char* kIndexesVariable = "GRAFT_INDEXES";
/// `--no-lazy` sets it to 0.
inline constexpr const char* kLazyVariable = "GRAFT_LAZY";

/// A layer that can be read in spans.
struct LazySource {
    Layer layer;
    /// The repository whose index is taken on trust. It is null if this store made the index.
    RepositoryPtr sharer;
    /// The digest of that index. Whatever is made from its bytes is cached under this too.
    Digest shared_index;
};

/// Whether one run of graft reads layers lazily, whose indexes it trusts for that, and what it has
/// found out so far. Safe to use from several threads.
class LazyPolicy : NonMovable {
public:
    LazyPolicy();
    static std::vector<RepositoryName> named_repositories();

    [[nodiscard]] bool is_on() const { return is_on_; }

    /// Trusts the indexes of a repository that the user named, or whose tags this run will move.
    /// The one that was added last is asked first.
    void trust(RepositoryPtr repository);
    /// From now on, no repository is trusted at all.
    void refuse_shared_indexes() { takes_shared_ = false; }
    /// Lists those, and the registries that hold the layers, whose writers could replace their
    /// images' tags.
    [[nodiscard]] std::vector<RepositoryPtr> trusted_for(const std::vector<Layer>& layers) const;

    [[nodiscard]] std::optional<LazySource> recall(const Layer& layer) const;
    void remember(const LazySource& source);
    /// Returns true just once for each reason.
    bool is_news(const std::string& reason);

private:
    bool is_on_;
    std::atomic<bool> takes_shared_ = true;
    mutable std::mutex mutex_;
    std::vector<RepositoryPtr> trusted_;
    std::map<std::string, LazySource> known_;
    std::set<std::string> told_;
};

}  // namespace graft
