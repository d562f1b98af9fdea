#include "resolve/lock.hpp"

#include <fmt/core.h>

#include "support/json.hpp"
#include "support/overloaded.hpp"
#include "support/text/strings.hpp"
#include "upstream/artifact.hpp"
#include "upstream/git/repository.hpp"

namespace graft {
namespace {

constexpr int kLockFormat = 1;

using Strings = std::vector<std::string>;

std::string text_at(const Json& object, const char* key) {
    return object.at(key).get<std::string>();
}

Digest sha256_at(const Json& object, const char* key) {
    return Digest::parse("sha256:" + text_at(object, key));
}

std::optional<Digest> optional_sha256_at(const Json& object, const char* key) {
    return member(object, key).is_null() ? std::nullopt : std::optional(sha256_at(object, key));
}

/// It is handed to git.
std::string checked_commit(std::string commit) {
    if (!is_commit_id(commit)) {
        throw Error(ErrorKind::BadInput, fmt::format("'{}' is not a full commit id", commit));
    }
    return commit;
}

Json encode(const LockedFile& file) {
    return {{"file", file.name}, {"size", file.size}, {"sha256", file.digest.hex()}};
}

Json encode(const LockedUrl& url) {
    Json json = {{"url", url.url}, {"size", nullable(url.size)}, {"etag", url.etag}};
    if (url.has_query) {
        json["query"] = "withheld";
    }
    if (url.digest) {
        json["sha256"] = url.digest->hex();
    }
    if (!url.name.empty()) {
        json["name"] = url.name;
    }
    return json;
}

Json encode(const LockedCommit& commit) {
    Json json = {{"url", commit.url}, {"ref", commit.ref}, {"commit", commit.commit}};
    if (commit.edits) {
        json["edits"] = commit.edits->hex();
    }
    if (const auto& tag = commit.tag) {
        json["tag"] = {{"name", tag->name}, {"object", tag->object}, {"commit", tag->commit}};
    }
    return json;
}

Json encode(const LockedTree& tree) {
    return {{"tree", tree.from}, {"sha256", tree.digest.hex()}};
}

std::optional<GitTag> decode_tag(const Json& json) {
    if (json.is_null()) {
        return std::nullopt;
    }
    const std::string name = text_at(json, "name");
    if (!is_version_tag(name)) {  // it becomes the name of a file
        throw Error(ErrorKind::BadInput, fmt::format("'{}' is not a version tag", name));
    }
    return GitTag{.name = name,
                  .object = checked_commit(text_at(json, "object")),
                  .commit = checked_commit(text_at(json, "commit"))};
}

Pin decode_pin(const Json& json) {
    if (json.contains("file")) {
        return LockedFile{.name = text_at(json, "file"),
                          .size = json.at("size").get<std::uint64_t>(),
                          .digest = sha256_at(json, "sha256")};
    }
    if (json.contains("tree")) {
        return LockedTree{.from = text_at(json, "tree"), .digest = sha256_at(json, "sha256")};
    }
    if (json.contains("commit")) {
        return LockedCommit{.url = text_at(json, "url"),
                            .ref = text_at(json, "ref"),
                            .commit = checked_commit(text_at(json, "commit")),
                            .edits = optional_sha256_at(json, "edits"),
                            .tag = decode_tag(member(json, "tag"))};
    }
    const Json& size = json.at("size");
    return LockedUrl{
        .url = text_at(json, "url"),
        .has_query = json.contains("query"),
        .size = size.is_null() ? std::nullopt : std::optional(size.get<std::uint64_t>()),
        .etag = text_at(json, "etag"),
        .digest = optional_sha256_at(json, "sha256"),
        .name = bare_artifact_name(optional_member<std::string>(json, "name"))};
}

Json encode(const LockedBase& base) {
    return {{"image", base.image},
            {"digest", base.digest ? Json(base.digest->str()) : Json()},
            {"platform", base.platform.str()}};
}

LockedBase decode_base(const Json& json) {
    return {.image = text_at(json, "image"),
            .digest = json.at("digest").is_null()
                          ? std::nullopt
                          : std::optional(Digest::parse(text_at(json, "digest"))),
            .platform = Platform::parse(text_at(json, "platform"))};
}

Json encode(const Lock& lock) {
    Json json = {{"format", kLockFormat},
                 {"inputs", Json::object()},
                 {"base", encode(lock.base)},
                 {"steps", Json::array()}};
    if (lock.rules != BuildRules::First) {
        json["rules"] = lock.rules;
    }
    if (lock.dockerfile) {
        json["dockerfile"] = {{"sha256", lock.dockerfile->plan.hex()}, {"images", Json::array()}};
        for (const LockedBase& image : lock.dockerfile->images) {
            json["dockerfile"]["images"].push_back(encode(image));
        }
    }
    for (const auto& [name, input] : lock.inputs) {
        json["inputs"][name] = input.fields;
        json["inputs"][name]["kind"] = input.kind;
    }
    for (const LockedStep& step : lock.steps) {
        Json pins = Json::array();
        for (const Pin& pin : step.pins) {
            pins.push_back(std::visit([](const auto& each) { return encode(each); }, pin));
        }
        json["steps"].push_back({{"step", step.kind}, {"pins", pins}});
    }
    if (const auto& request = lock.request) {
        json["name"] = request->name;
        json["recipe"] = request->recipe.str();
        json["params"] = request->parameters;
        json["publish"] = request->stamps;
        json["publish"].update(
            {{"to", request->to}, {"tags", request->tags}, {"floating", request->floating}});
    }
    return json;
}

LockedRequest decode_request(const Json& json) {
    const Json& publish = json.at("publish");
    LockedRequest request{.name = text_at(json, "name"),
                          .recipe = Digest::parse(text_at(json, "recipe")),
                          .parameters = json.at("params").get<Parameters>(),
                          .to = text_at(publish, "to"),
                          .tags = publish.at("tags").get<Strings>(),
                          .floating = publish.at("floating").get<Strings>()};
    for (const char* stamp : {"date", "time"}) {
        if (publish.contains(stamp)) {
            request.stamps[stamp] = text_at(publish, stamp);
        }
    }
    return request;
}

Lock decode_lock(const Json& json) {
    if (const Json& format = member(json, "format"); format != kLockFormat) {
        throw format.is_null()
            ? Error(ErrorKind::BadInput, "it has no 'format', so it is not a lock",
                    "'graft resolve RECIPE -o FILE' writes one")
            : Error(ErrorKind::BadInput, "it has format " + compact_json(format),
                    "this graft reads format 1; a later one needs a newer graft");
    }
    Lock lock{.base = decode_base(json.at("base")),
              .rules = json.value("rules", BuildRules::First)};
    if (const Json& dockerfile = member(json, "dockerfile"); !dockerfile.is_null()) {
        lock.dockerfile = {.plan = sha256_at(dockerfile, "sha256")};
        std::ranges::transform(dockerfile.at("images"), std::back_inserter(lock.dockerfile->images),
                               decode_base);
    }
    for (auto [name, fields] : json.at("inputs").get<std::map<std::string, InputFields>>()) {
        const std::string kind = fields["kind"];
        fields.erase("kind");
        if (fields.contains("commit")) {
            checked_commit(fields["commit"]);
        }
        lock.inputs[name] = {.kind = kind, .fields = fields};
    }
    for (const Json& step : json.at("steps")) {
        LockedStep& locked = lock.steps.emplace_back(LockedStep{.kind = text_at(step, "step")});
        std::ranges::transform(step.at("pins"), std::back_inserter(locked.pins), decode_pin);
    }
    if (json.contains("recipe")) {
        lock.request = decode_request(json);
    }
    return lock;
}

}  // namespace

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

Lock Lock::parse(std::string_view text, std::string_view what) {
    return in_context(
        what, [&] { return decode_json(text, "the lock", ErrorKind::BadInput, decode_lock); });
}

std::string Lock::pretty() const {
    return pretty_json(encode(*this));
}

std::string Lock::compact() const {
    return compact_json(encode(*this));
}

}  // namespace graft
