#include "resolve/lock.hpp"

#include <fmt/core.h>

#include "support/json_fields.hpp"
#include "support/overloaded.hpp"
#include "support/text/strings.hpp"
#include "upstream/artifact.hpp"
#include "upstream/git/repository.hpp"

namespace graft {
namespace {

constexpr int kLockFormat = 1;

/// Spells a digest, which may be optional, without its "sha256:".
template <typename Field>
struct BareDigest {
    Field* field = nullptr;

    friend void to_json(Json& json, const BareDigest& bare) {
        const auto digest =
            bare.field != nullptr ? std::optional<Digest>(*bare.field) : std::nullopt;
        json = digest ? Json(digest->hex()) : Json();
    }
    friend void from_json(const Json& json, BareDigest& bare) {
        *bare.field = Digest::parse("sha256:" + json.get<std::string>());
    }
};

template <typename Field>
BareDigest(Field*) -> BareDigest<Field>;

/// A lock may come from anybody, and its commits are handed to git.
void require_commit_id(const std::string& commit) {
    if (!is_commit_id(commit)) {
        throw Error::bad_input("'{}' is not a full commit id", commit);
    }
}

void require_safe_for_git(const LockedCommit& git) {
    require_commit_id(git.commit);
    if (const auto& tag = git.tag) {
        if (!is_version_tag(tag->name)) {  // the name becomes a file's
            throw Error::bad_input("'{}' is not a version tag", tag->name);
        }
        require_commit_id(tag->object);
        require_commit_id(tag->commit);
    }
}

}  // namespace

void for_each_field(Is<LockedFile> auto& file, const auto& visit) {
    visit("file", file.name);
    visit("size", file.size);
    visit("sha256", BareDigest{&file.digest});
}

void for_each_field(Is<LockedUrl> auto& url, const auto& visit) {
    visit("url", url.url);
    visit("size", url.size);
    visit("etag", url.etag);
    visit.if_set("sha256", BareDigest{&url.digest});
    visit.if_set("name", url.name);
}

void for_each_field(Is<GitTag> auto& tag, const auto& visit) {
    visit("name", tag.name);
    visit("object", tag.object);
    visit("commit", tag.commit);
}

void for_each_field(Is<LockedCommit> auto& git, const auto& visit) {
    visit("url", git.url);
    visit("ref", git.ref);
    visit("commit", git.commit);
    visit.if_set("edits", BareDigest{&git.edits});
    visit.if_set("tag", git.tag);
}

void for_each_field(Is<LockedTree> auto& tree, const auto& visit) {
    visit("tree", tree.from);
    visit("sha256", BareDigest{&tree.digest});
}

void for_each_field(Is<LockedWheel> auto& wheel, const auto& visit) {
    static constexpr std::array<std::string_view, 3> kOrigins{"direct", "named", "needed"};
    visit("url", wheel.url);
    visit.if_set("has_query", wheel.has_query);
    visit("sha256", BareDigest{&wheel.digest});
    visit("origin", Named(wheel.origin, kOrigins));
}

void for_each_field(Is<LockedRequirements> auto& requirements, const auto& visit) {
    visit("question", BareDigest{&requirements.question});
    visit("wheels", requirements.wheels);
}

void for_each_field(Is<LockedStep> auto& step, const auto& visit) {
    visit("step", step.kind);
    visit("pins", step.pins);
    visit.if_set("requirements", step.requirements);
}

void for_each_field(Is<LockedDockerfile> auto& dockerfile, const auto& visit) {
    visit("sha256", BareDigest{&dockerfile.plan});
    visit("images", dockerfile.images);
    visit.if_set("sources", dockerfile.sources);
}

void for_each_field(Is<LockedPublish> auto& publish, const auto& visit) {
    visit("to", publish.to);
    visit("tags", publish.tags);
    visit("floating", publish.floating);
}

void for_each_field(Is<LockedRequest> auto& request, const auto& visit) {
    visit("name", request.name);
    visit("recipe", request.recipe);
    visit("params", request.parameters);
    visit("publish", request.publish);
}

void for_each_field(Is<Lock> auto& lock, const auto& visit) {
    visit("base", lock.base);
    visit.if_set("dockerfile", lock.dockerfile);
    visit("inputs", lock.inputs);
    visit("steps", lock.steps);
    visit.if_set("broken", lock.broken);
}

// The JSON library finds these functions by their arguments' namespace.
// NOLINTBEGIN(misc-use-anonymous-namespace)

static void from_json(const Json& json, Pin& pin) {
    if (json.contains("file")) {
        pin = json.get<LockedFile>();
    } else if (json.contains("tree")) {
        pin = json.get<LockedTree>();
    } else if (json.contains("commit")) {
        require_safe_for_git(pin.emplace<LockedCommit>(json.get<LockedCommit>()));
    } else {
        LockedUrl& url = pin.emplace<LockedUrl>(json.get<LockedUrl>());
        url.has_query = json.contains("query");
        url.name = bare_artifact_name(url.name);
    }
}

static void to_json(Json& json, const Pin& pin) {
    std::visit([&](const auto& each) { write_fields(json, each); }, pin);
    if (const auto* url = std::get_if<LockedUrl>(&pin); url != nullptr && url->has_query) {
        json["query"] = "withheld";
    }
}

static void from_json(const Json& json, LockedBase& base) {
    json.at("image").get_to(base.image);
    json.at("digest").get_to(base.digest);
    base.platform = Platform::parse(json.at("platform").get<std::string>());
}

static void to_json(Json& json, const LockedBase& base) {
    json = {{"image", base.image}, {"digest", base.digest}, {"platform", base.platform.str()}};
}

static void from_json(const Json& json, LockedInput& input) {
    json.get_to(input.fields);
    input.kind = input.fields["kind"];
    input.fields.erase("kind");
    if (input.fields.contains("commit")) {
        require_commit_id(input.fields["commit"]);
    }
}

static void to_json(Json& json, const LockedInput& input) {
    json = input.fields;
    json["kind"] = input.kind;
}

static void from_json(const Json& json, Lock& lock) {
    if (const Json& format = member(json, "format"); format != kLockFormat) {
        throw format.is_null()
            ? Error::bad_input("it has no 'format', so it is not a lock")
                  .with_hint("'graft resolve RECIPE -o FILE' writes one")
            : Error(ErrorKind::BadInput, "it has format " + compact_json(format),
                    "this graft reads format 1; a later one needs a newer graft");
    }
    read_fields(json, lock);
    lock.rules = json.value("rules", BuildRules::First);
    if (json.contains("recipe")) {
        Parameters& stamps = lock.request.emplace(json.get<LockedRequest>()).publish.stamps;
        for (const char* stamp : {"date", "time", "timestamp"}) {
            if (json.at("publish").contains(stamp)) {
                json.at("publish").at(stamp).get_to(stamps[stamp]);
            }
        }
    }
}

static void to_json(Json& json, const Lock& lock) {
    write_fields(json, lock);
    json["format"] = kLockFormat;
    if (lock.rules != BuildRules::First) {
        json["rules"] = lock.rules;
    }
    if (lock.request) {
        write_fields(json, *lock.request);
        json["publish"].update(Json(lock.request->publish.stamps));
    }
}

// NOLINTEND(misc-use-anonymous-namespace)

std::string describe(const Pin& pin) {
    return std::visit(
        Overloaded{[](const LockedFile& file) {
                       return fmt::format("{} ({}) {}", file.name, format_size(file.size),
                                          file.digest.str());
                   },
                   [](const LockedUrl& url) {
                       return fmt::format("{} ({})", url.url,
                                          url.size ? format_size(*url.size) : "size unknown");
                   },
                   [](const LockedCommit& git) {
                       return fmt::format("{} {}{}{}{}", git.url,
                                          git.ref == git.commit ? "" : git.ref + " ", git.commit,
                                          git.tag ? " (tag " + git.tag->name + ")" : "",
                                          git.edits ? " with the edits " + git.edits->brief() : "");
                   },
                   [](const LockedTree& tree) {
                       return fmt::format("{} {}", tree.from, tree.digest.str());
                   }},
        pin);
}

std::string compact_wheels(const LockedWheels& wheels) {
    return compact_json(wheels);
}

LockedWheels parse_wheels(std::string_view text) {
    return decode_json(text, "a list of wheels", ErrorKind::Failed,
                       [](const Json& json) { return json.get<LockedWheels>(); });
}

bool Lock::has_edits() const {
    const auto is_edited = [](const Pin& pin) {
        const auto* git = std::get_if<LockedCommit>(&pin);
        return git != nullptr && git->edits;
    };
    return std::ranges::any_of(
        steps, [&](const LockedStep& step) { return std::ranges::any_of(step.pins, is_edited); });
}

Lock Lock::parse(std::string_view text, std::string_view what) {
    const auto decode = [](const Json& json) { return json.get<Lock>(); };
    return in_context(what,
                      [&] { return decode_json(text, "the lock", ErrorKind::BadInput, decode); });
}

std::string Lock::pretty() const {
    return pretty_json(*this);
}

std::string Lock::compact() const {
    return compact_json(*this);
}

}  // namespace graft
