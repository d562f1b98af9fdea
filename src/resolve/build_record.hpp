#pragma once

#include "resolve/pinned_recipe.hpp"

namespace graft {

/// All that is needed to build an image again. The image carries it in its labels.
struct BuildRecord {
    std::string recipe;
    Lock lock;
    /// `SOURCE_DATE_EPOCH`
    std::optional<UnixTime> epoch;

    /// Of the build that is about to start, so the downloads' digests may still be missing.
    static BuildRecord of(const PinnedRecipe& pinned, const std::optional<UnixTime>& epoch);
    /// Throws if the image has none, or has only inherited one from its base.
    static BuildRecord carried_by(const ImageConfig& config);
    static std::optional<BuildRecord> find_in(const ImageConfig& config);

    /// `config` must be complete: the record is sealed with its digest.
    [[nodiscard]] ImageConfig attached_to(const ImageConfig& config) const;
    /// For an image that is made from one of ours in another way.
    static ConfigEdit removal();
    /// As the members `recipe`, `lock` and `source_date_epoch` of a result or a stage.
    static std::optional<BuildRecord> read_from(const nlohmann::json& object);
    void write_to(nlohmann::json& object) const;

    /// Whether this build is sure to give what that one gave, without downloading anything.
    [[nodiscard]] bool repeats(const BuildRecord& earlier) const;
};

/// The label that holds the digest of the rest of the config.
inline constexpr const char* kSealLabel = "graft.seal";

}  // namespace graft
