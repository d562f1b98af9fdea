#include "resolve/build_record.hpp"

#include <algorithm>

#include "recipe/portable.hpp"
#include "resolve/drafts.hpp"
#include "resolve/pin_steps.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr const char* kRecipeLabel = "graft.recipe";
constexpr const char* kLockLabel = "graft.lock";
constexpr const char* kEpochLabel = "graft.source-date-epoch";

std::string seal_of(const ImageConfig& config) {
    return Digest::of(config.edited({.labels = {{kSealLabel, std::nullopt}}}).bytes()).str();
}

/// An ETag holds for one URL, and a query makes another. S3's are hashes, which hold for any.
bool etag_identifies_content(const LockedUrl& download) {
    constexpr std::size_t kMd5Digits = 32;
    const std::string etag = replace_all(download.etag, "\"", "");
    const std::string_view hash = cut(etag, "-").before;
    return download.has_query ? hash.size() == kMd5Digits && is_lower_hex(hash) : !etag.empty();
}

std::vector<LockedUrl*> downloads_of(Lock& lock) {
    std::vector<LockedUrl*> downloads;
    for (LockedStep& step : lock.steps) {
        for (Pin& pin : step.pins) {
            if (auto* url = std::get_if<LockedUrl>(&pin)) {
                downloads.push_back(url);
            }
        }
    }
    return downloads;
}

std::string carried_name(const std::optional<Location>& image, const Digest& digest) {
    const auto name = public_name(image);
    return name ? *name + "@" + digest.str() : std::string(kLocalSource);
}

std::string carried_git_url(const std::string& url) {
    const GitUrl parsed(url, "/");
    return parsed.is_local() ? std::string(kLocalSource) : parsed.redacted();
}

/// Gives the lock that an image carries, which has no path of this host.
Lock carried_lock(const PinnedRecipe& pinned, const std::string& base) {
    Lock lock = pinned.lock;
    lock.request.reset();
    lock.rules = pinned.rules;
    lock.base.image = base;
    if (lock.dockerfile) {
        for (LockedBase& image : lock.dockerfile->images) {
            if (const auto& digest = image.digest) {
                image.image = carried_name(Location::parse(image.image), *digest);
            }
        }
    }
    for (auto& [name, input] : lock.inputs) {
        if (input.kind == GitInput::kKey) {
            input.fields["url"] = carried_git_url(input.fields["url"]);
        }
    }
    for (LockedStep& step : lock.steps) {
        for (Pin& pin : step.pins) {
            if (auto* git = std::get_if<LockedCommit>(&pin)) {
                git->url = carried_git_url(git->url);
                git->ref = git->commit;
            } else if (auto* tree = std::get_if<LockedTree>(&pin)) {
                tree->from = portable_source(tree->from);
            }
        }
    }
    return lock;
}

}  // namespace

BuildRecord BuildRecord::of(const PinnedRecipe& pinned, const std::optional<UnixTime>& epoch) {
    const std::string base =
        pinned.recipe.base ? carried_name(pinned.recipe.base, pinned.base().digest()) : "scratch";
    const auto steps = transformed(pinned.steps(), carried_step);
    return {
        .recipe = portable_recipe(base, steps), .lock = carried_lock(pinned, base), .epoch = epoch};
}

BuildRecord BuildRecord::carried_by(const ImageConfig& config) {
    Annotations labels = config.settings().labels;
    if (!labels.contains(kRecipeLabel) || !labels.contains(kLockLabel)) {
        throw Error::bad_input("it carries no recipe and lock, so graft did not build it")
            .with_hint("name an image that 'graft publish' or 'graft build' made");
    }
    if (labels[kSealLabel] != seal_of(config)) {
        throw Error::failed(
            "it is not the image that its recipe and lock describe: its config or its layers "
            "were changed after graft built it")
            .with_hint("an image that another tool builds on one of graft's inherits its labels");
    }
    const auto epoch = parse_unsigned(labels[kEpochLabel]);
    return {.recipe = labels[kRecipeLabel],
            .lock = Lock::parse(labels[kLockLabel], kLockLabel),
            .epoch = epoch ? std::optional(static_cast<UnixTime>(*epoch)) : std::nullopt};
}

std::optional<BuildRecord> BuildRecord::find_in(const ImageConfig& config) {
    try {
        return carried_by(config);
    } catch (const Error&) {
        return std::nullopt;  // another tool built the image
    }
}

ImageConfig BuildRecord::attached_to(const ImageConfig& config) const {
    const ImageConfig labelled = config.edited(
        {.labels = {{kRecipeLabel, recipe},
                    {kLockLabel, lock.compact()},
                    {kEpochLabel, epoch ? std::optional(std::to_string(*epoch)) : std::nullopt}}});
    return labelled.edited({.labels = {{kSealLabel, seal_of(labelled)}}});
}

ConfigEdit BuildRecord::removal() {
    ConfigEdit edit;
    for (const char* label : {kRecipeLabel, kLockLabel, kEpochLabel, kSealLabel, kFailureLabel}) {
        edit.labels[label] = std::nullopt;
    }
    return edit;
}

std::optional<BuildRecord> BuildRecord::read_from(const Json& object) {
    if (!object.contains("recipe")) {
        return std::nullopt;
    }
    return BuildRecord{
        .recipe = compact_json(object.at("recipe")),
        .lock = Lock::parse(compact_json(object.at("lock")), "its lock"),
        .epoch = optional_member<std::optional<UnixTime>>(object, "source_date_epoch")};
}

void BuildRecord::write_to(Json& object) const {
    object["recipe"] = parse_json(recipe);
    object["lock"] = parse_json(lock.compact());
    set_if_given(object, "source_date_epoch", epoch);
}

bool BuildRecord::repeats(const BuildRecord& earlier) const {
    Lock ours = lock;
    Lock theirs = earlier.lock;
    const std::vector<LockedUrl*> planned = downloads_of(ours);
    const std::vector<LockedUrl*> done = downloads_of(theirs);
    for (std::size_t i = 0; i < std::min(planned.size(), done.size()); ++i) {
        if (!planned[i]->digest && etag_identifies_content(*planned[i])) {
            planned[i]->digest = done[i]->digest;
        }
    }
    for (std::size_t i = 0; i < std::min(ours.steps.size(), theirs.steps.size()); ++i) {
        auto& open = ours.steps[i].requirements;
        if (const auto& chosen = theirs.steps[i].requirements; open && chosen && !open->wheels) {
            open->wheels = chosen->wheels;
        }
    }
    ours.broken = theirs.broken;
    return recipe == earlier.recipe && epoch == earlier.epoch && ours.compact() == theirs.compact();
}

}  // namespace graft
