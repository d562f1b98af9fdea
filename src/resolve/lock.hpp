#pragma once

#include <variant>

#include "layers/python/wheel.hpp"
#include "recipe/build_rules.hpp"
#include "recipe/recipe.hpp"
#include "upstream/git/tag.hpp"

// What a recipe resolved to, as plain data that holds no secret.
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
    /// A query is left out of `url`, since it may be a secret.
    bool has_query = false;
    std::optional<std::uint64_t> size;
    std::string etag;
    /// The digest is known after the download, or if an input gave it.
    std::optional<Digest> digest;
    /// The file's name, as in `PinnedUrl`.
    std::string name;

    bool operator==(const LockedUrl&) const = default;
};

struct LockedCommit {
    std::string url;
    std::string ref;
    std::string commit;
    /// The digest of a local checkout's uncommitted edits.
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

std::string describe(const Pin& pin);

/// A wheel that pip chose.
struct LockedWheel {
    std::string url;
    /// As in `LockedUrl`.
    bool has_query = false;
    Digest digest;
    WheelOrigin origin = WheelOrigin::Needed;
};

using LockedWheels = std::vector<LockedWheel>;

/// Converts to and from JSON, as a lock has it.
std::string compact_wheels(const LockedWheels& wheels);
LockedWheels parse_wheels(std::string_view text);

struct LockedRequirements {
    /// Covers all that pip is asked, with the lines of the files.
    Digest question;
    /// Absent until pip has chosen, which takes the image as the earlier steps leave it.
    std::optional<LockedWheels> wheels;
};

struct LockedStep {
    std::string kind;
    std::vector<Pin> pins;
    std::optional<LockedRequirements> requirements;
};

struct LockedBase {
    /// The image's name with its digest, or "scratch".
    std::string image;
    std::optional<Digest> digest;
    Platform platform;
};

struct LockedDockerfile {
    /// Covers the instructions with their arguments' values, and the files that they copy.
    Digest plan;
    /// The images of FROM and `COPY --from`, in the order of use.
    std::vector<LockedBase> images;
    /// The downloads and the git repositories of ADD, in the order of use.
    std::vector<Pin> sources;
};

struct LockedPublish {
    std::string to;
    Strings tags;
    Strings floating;
    /// The values of `date` and `time`, if the tags use them.
    Parameters stamps;
};

/// What the lock was made for. An image does not carry this, since it must not affect the digest.
struct LockedRequest {
    std::string name;
    /// Covers the inputs' settings, the base, the steps and the config.
    Digest recipe;
    Parameters parameters;
    LockedPublish publish;
};

struct Lock {
    std::map<std::string, LockedInput> inputs;
    /// With a Dockerfile, the base is the image that the target starts from.
    LockedBase base;
    std::optional<LockedDockerfile> dockerfile;
    std::vector<LockedStep> steps;
    std::optional<LockedRequest> request;
    /// Only an image's own lock states its rules. A new build always uses the current rules.
    BuildRules rules = BuildRules::First;
    /// An image's own lock also has a sentence for each requirement that its build broke.
    Strings broken;

    /// Whether a checkout's uncommitted edits go into the image.
    [[nodiscard]] bool has_edits() const;

    /// `what` names the lock in errors.
    static Lock parse(std::string_view text, std::string_view what);
    /// JSON with sorted keys: indented for a file, or on one line for a label.
    [[nodiscard]] std::string pretty() const;
    [[nodiscard]] std::string compact() const;
};

}  // namespace graft
