#include "build/cache/shared_cache.hpp"

#include <ranges>

#include "registry/media_type.hpp"
#include "registry/transfer.hpp"
#include "store/shared_indexes.hpp"
#include "support/json.hpp"
#include "support/threads/tasks.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// A list of steps, each with its `key`, the lineage `before` it, and its `entries`.
constexpr const char* kStepsLabel = "graft.cache.1";

class CacheWriter {
public:
    /// Whether the cache could still be read with this stage in it.
    [[nodiscard]] bool has_room_for(const StageResult& stage) const {
        const auto count = std::ranges::count_if(stage.entries, [&](const StageEntry& entry) {
            return entry.layer && !seen_.contains({entry.key, entry.before});
        });
        return layers_.size() + static_cast<std::size_t>(count) <= kMaxReadableLayers;
    }

    void add(const StageResult& stage) {
        std::optional<Digest> last;
        bool is_new = false;
        for (const StageEntry& entry :
             filtered(stage.entries, [](const StageEntry& each) { return each.key.has_value(); })) {
            if (std::exchange(last, entry.key) != entry.key) {
                is_new = seen_.emplace(entry.key, entry.before).second;
                if (is_new) {
                    steps_.push_back({{"key", entry.key}, {"before", entry.before}});
                }
            }
            if (is_new) {
                steps_.back()["entries"].push_back(
                    {{"created_by", entry.created_by},
                     {"after", entry.after},
                     {"layer", entry.layer ? Json(layers_.size()) : Json()}});
                add_layer(entry);
            }
        }
    }

    [[nodiscard]] Image image() const {
        const Image empty = scratch_image(Platform::host());
        return assemble_image(empty,
                              empty.config.edited({.labels = {{kStepsLabel, compact_json(steps_)}}})
                                  .extended(history_, to_rfc3339(kNewFileTime)),
                              layers_);
    }

private:
    void add_layer(const StageEntry& entry) {
        if (entry.layer) {
            layers_.push_back(*entry.layer);
            history_.push_back({.created_by = "graft cache", .diff_id = entry.layer->diff_id});
        }
    }

    std::set<std::pair<std::optional<Digest>, Digest>> seen_;
    Json steps_ = Json::array();
    std::vector<Layer> layers_;
    std::vector<HistoryEntry> history_;
};

/// A cache of BuildKit's is an index of layers, or has a config of its own type.
bool holds_an_image(const RepositoryPtr& repository, const Selector& selector,
                    Workspace& workspace) {
    const std::optional<Manifest> manifest = repository->find_manifest(selector);
    if (!manifest || manifest->is_index()) {
        return manifest && std::ranges::none_of(manifest->members(), [](const Descriptor& member) {
                   return member.media_type.starts_with("application/vnd.buildkit.cacheconfig");
               });
    }
    return media_type::is_config(manifest->config().media_type) &&
           !workspace.load(repository, *manifest, std::nullopt)
                .config.settings()
                .labels.contains(kStepsLabel);
}

void require_all_layers(const Image& cache, Repository& repository) {
    parallel_for(cache.layers.size(), kParallelTransfers, [&](std::size_t i) {
        if (const Descriptor& blob = cache.layers[i].blob; !repository.has_blob(blob)) {
            throw Error::damaged("it has lost the layer {}", blob.digest.brief());
        }
    });
}

}  // namespace

SharedCache::SharedCache(RepositoryPtr repository, const Image& image)
    : repository_(std::move(repository)), digest_(image.digest()) {
    decode_json(
        image.config.settings().labels.at(kStepsLabel), "the cache", ErrorKind::Damaged,
        [&](const Json& steps) {
            for (const Json& step : steps) {
                const auto key = step.at("key").get<Digest>();
                auto lineage = step.at("before").get<Digest>();
                std::vector<StageEntry>& entries = steps_[{key, lineage}];
                for (const Json& entry : step.at("entries")) {
                    const auto layer = entry.at("layer").get<std::optional<std::size_t>>();
                    if (layer && *layer >= image.layers.size()) {
                        throw Error::damaged("the cache names a layer that it lacks");
                    }
                    entries.push_back(
                        {.created_by = entry.at("created_by").get<std::string>(),
                         .layer = layer ? std::optional(image.layers[*layer]) : std::nullopt,
                         .key = key,
                         .before = lineage,
                         .after = entry.at("after").get<Digest>()});
                    lineage = entries.back().after;
                }
            }
        });
}

std::optional<SharedCache> SharedCache::open(const Location& location, Workspace& workspace) {
    Reporter& reporter = workspace.reporter();
    try {
        const RepositoryPtr repository = workspace.open(location.place);
        const Image image =
            workspace.load(repository, repository->manifest(location.selector), std::nullopt);
        if (image.config.settings().labels.contains(kStepsLabel)) {
            require_all_layers(image, *repository);
            return SharedCache(repository, image);
        }
        reporter.warn("going on without the cache {}: it is not one that graft's --cache-to wrote",
                      location.str());
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::NotFound) {
            reporter.note("there is no cache at {} yet", location.str());
        } else {
            reporter.warn("going on without the cache {}: {}", location.str(), error.what());
        }
    }
    return std::nullopt;
}

RepositoryPtr SharedCache::open_for_writing(const Location& location, Workspace& workspace) {
    RepositoryPtr repository = workspace.open(location.place);
    repository->prove_writable();
    if (holds_an_image(repository, location.selector, workspace)) {
        throw Error::bad_input("{} is an image, which a cache must not replace", location.str())
            .with_hint("give the cache a tag of its own, such as :buildcache");
    }
    return repository;
}

void SharedCache::write(const std::vector<StageResult>& stages, const Location& location,
                        Workspace& workspace) {
    CacheWriter writer;
    for (const StageResult& stage : std::views::reverse(stages)) {
        if (!writer.has_room_for(stage)) {
            workspace.reporter().warn("a cache holds {} layers, so the first stages are left out",
                                      kMaxReadableLayers);
            break;
        }
        writer.add(stage);
    }
    const Image image = writer.image();
    const RepositoryPtr repository = open_for_writing(location, workspace);
    push_blobs(image, *repository, workspace.reporter());
    put_image(image, location.selector.tag_or_latest(), *repository, workspace.reporter());
    share_indexes(image, *repository, workspace);
    workspace.reporter().note("wrote the cache {}", location.str());
}

std::vector<StageEntry> SharedCache::find(const Digest& key, const Digest& lineage) const {
    const auto found = steps_.find({key, lineage});
    return found == steps_.end() ? std::vector<StageEntry>() : found->second;
}

void SharedCache::fetch_indexes(const std::vector<Layer>& layers, Workspace& workspace) const {
    IndexSearch(filtered(layers, [&](const Layer& layer) { return layer.home == repository_; }),
                workspace)
        .look_in(*repository_, digest_);
}

}  // namespace graft
