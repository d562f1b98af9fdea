#pragma once

#include "resolve/pinned_recipe.hpp"

namespace graft {

/// All that is needed to build an image again. The image carries it in its labels.
struct BuildRecord {
    std::string recipe;
    Lock lock;
    /// The value of `SOURCE_DATE_EPOCH`.
    std::optional<UnixTime> epoch;

    /// Records a build that is about to start, so the downloads' digests may still be missing.
    static BuildRecord of(const PinnedRecipe& pinned, const std::optional<UnixTime>& epoch);
    /// Throws if the image has no record, or has only inherited its base's.
    static BuildRecord carried_by(const ImageConfig& config);
    static std::optional<BuildRecord> find_in(const ImageConfig& config);

    /// `config` must be complete: the record is sealed with its digest.
    [[nodiscard]] ImageConfig attached_to(const ImageConfig& config) const;
    /// The edit that removes the record, for an image that is derived from a built one.
    static ConfigEdit removal();
    /// Results and candidates hold a record as the members `recipe`, `lock` and
    /// `source_date_epoch`.
    static std::optional<BuildRecord> read_from(const nlohmann::json& object);
    void write_to(nlohmann::json& object) const;

    /// Whether this build is sure to give the same image as `earlier`, judged without a download.
    /// It is taken for granted that pip and the build's commands do as they did then.
    [[nodiscard]] bool repeats(const BuildRecord& earlier) const;
};

/// The label that holds the digest of the rest of the config.
inline constexpr const char* kSealLabel = "graft.seal";

}  // namespace graft
