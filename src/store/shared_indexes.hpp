#pragma once

#include <vector>

#include "store/workspace.hpp"

// An image's layer indexes, kept in a registry so that a fresh runner need not read the layers.
// They are a referrer of the image where the repository has that, which takes no tag of their own.
// Otherwise, and from `graft index`, they have the tag `graft-index-<format>-<manifest hex>`, which
// comes first. Nothing here fails a build. A layout gets none, since a tag would make `oci:DIR`
// ambiguous.

namespace graft {

/// Takes into the store the indexes that some layers lack, from one place after another.
class IndexSearch {
public:
    IndexSearch(const std::vector<Layer>& layers, Workspace& workspace);

    /// `image` may be another image with layers in common. Asks nothing if nothing is lacking.
    void look_in(Repository& repository, const Digest& image);
    /// Looks in each repository that is trusted for the image's layers.
    void look_for(const Image& image);

    /// File tables are all that a build needs, and all that format 1 has.
    [[nodiscard]] bool has_tables() const;
    /// Whether each layer also has a seek index that is trusted for it.
    [[nodiscard]] bool is_complete() const { return lacking_.empty(); }

private:
    void drop_complete_layers();

    std::vector<Layer> lacking_;
    Workspace* workspace_;
    std::set<std::string> asked_;
};

/// Looks for the indexes of all the image's layers, and returns whether it `has_tables`.
bool gather_indexes(const Image& image, Workspace& workspace);

/// Does nothing if the indexes are shared already, or if the store lacks some tables. If it lacks
/// only seek indexes, the tables go under the tag of format 1, which leaves format 2's free.
void share_indexes(const Image& image, Repository& repository, Workspace& workspace);

/// Reads whatever layers this store has not indexed itself, and shares the indexes in place of any
/// that the repository has. Returns their tag. Unlike the others, this one throws on a failure.
std::string index_and_share(const Image& image, Repository& repository, Workspace& workspace);

bool has_shared_indexes(const Digest& image, Repository& repository);

/// Maps diff IDs to the `LayerIndex::digest` of their indexes.
using IndexDigests = std::map<Digest, Digest>;

/// Lists the indexes of the image's layers that the store still holds on trust.
IndexDigests indexes_on_trust(const Image& image, const Store& store);

/// Lists the shared indexes that the image was built from, except any that equal the store's own.
IndexDigests indexes_shared_with(const Image& image, Repository& repository, Workspace& workspace);

/// Returns a layer whose index differs from what `trusted` says. Call this once the image is ready
/// to run: a lazy layer is judged by the index that serves it, and others are read.
std::optional<Layer> find_false_index(const IndexDigests& trusted, const Image& image,
                                      Workspace& workspace);

/// The tag under which a repository keeps its checks' access profiles, for all of its images.
inline constexpr const char* kProfilesTag = "graft-index-profiles";
inline constexpr const char* kSharedIndexesType = "application/vnd.graft.index.v2+json";
inline constexpr std::string_view kIndexConfigType = "application/vnd.graft.index.config.v1+json";

/// Returns the image whose indexes a tag holds, in any format, or nothing for any other tag.
std::optional<Digest> indexed_image(std::string_view tag);

}  // namespace graft
