#pragma once

#include <variant>

#include "recipe/build_rules.hpp"
#include "recipe/recipe.hpp"
#include "upstream/git/tag.hpp"

// What a recipe resolved to, as plain data. It holds no secret.
namespace graft {

struct LockedInput {
    std::string kind;
    InputFields fields;
};

struct LockedFile {
    std::string name;
    std::uint64_t size = 0;
    Digest digest;

    bool operator==(const LockedFile&) const = default;
};

struct LockedUrl {
    std::string url;
    /// It is left out of `url`, since it may be a secret.
    bool has_query = false;
    std::optional<std::uint64_t> size;
    std::string etag;
    /// Known once it has been downloaded, or if an input gave it.
    std::optional<Digest> digest;
    /// See `PinnedUrl`.
    std::string name;

    bool operator==(const LockedUrl&) const = default;
};

struct LockedCommit {
    std::string url;
    std::string ref;
    std::string commit;
    /// Of a local checkout's uncommitted edits.
    std::optional<Digest> edits;
    std::optional<GitTag> tag;

    bool operator==(const LockedCommit&) const = default;
};

struct LockedTree {
    std::string from;
    Digest digest;

    bool operator==(const LockedTree&) const = default;
};

using Pin = std::variant<LockedFile, LockedUrl, LockedCommit, LockedTree>;

/// For people.
std::string describe(const Pin& pin);

struct LockedStep {
    std::string kind;
    std::vector<Pin> pins;
};

struct LockedBase {
    /// With its digest, or "scratch".
    std::string image;
    std::optional<Digest> digest;
    Platform platform;
};

struct LockedDockerfile {
    /// Covers its instructions with their arguments' values, and the files that they copy.
    Digest plan;
    /// Those of FROM and `COPY --from`, in the order of use.
    std::vector<LockedBase> images;
};

/// What the lock was made for. An image does not carry it, since it must not affect the digest.
struct LockedRequest {
    std::string name;
    /// Covers the inputs' settings, the base, the steps and the config.
    Digest recipe;
    Parameters parameters;
    /// `date` and `time`, if the tags use them.
    Parameters stamps;
    std::string to;
    std::vector<std::string> tags;
    std::vector<std::string> floating;
};

struct Lock {
    std::map<std::string, LockedInput> inputs;
    /// For a Dockerfile, the image that its target rests on.
    LockedBase base;
    std::optional<LockedDockerfile> dockerfile;
    std::vector<LockedStep> steps;
    std::optional<LockedRequest> request;
    /// Only the lock that an image carries states them. A new build always goes by the current
    /// ones.
    BuildRules rules = BuildRules::First;

    /// `what` names it in errors.
    static Lock parse(std::string_view text, std::string_view what);
    /// JSON with sorted keys: indented for a file, or on one line for a label.
    [[nodiscard]] std::string pretty() const;
    [[nodiscard]] std::string compact() const;
};

}  // namespace graft
