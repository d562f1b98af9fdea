// The keys at the top of a recipe, and those of `base` and `publish`.

#include <array>

#include "recipe/keys/keys.hpp"

namespace graft::keys {
namespace {

using enum KeyForm;

constexpr std::array kRecipeKeys{
    Key("graft", Number, "The version of the recipe format, which is `1`."),
    Key("extends", Text, "A shipped recipe's name, or a `.yaml` file, that this recipe adds to."),
    Key("name", Text,
        "The image's name in the local store, which by default comes from the file's name."),
    Key("params", TextMap,
        "Parameters and their defaults, for `--set NAME=VALUE` and `${{ params.NAME }}`."),
    Key("inputs", NamedMaps, kInput,
        "Upstream sources that graft looks up and pins, for `${{ inputs.NAME.FIELD }}`."),
    Key("base", TextOrMap, kDockerfile,
        "The image to start from: a registry's, `local:NAME`, `oci:DIR`, `scratch` or a Dockerfile's."),
    Key("steps", Steps, kStep, "The changes to the base, which are applied in order."),
    Key("config", Map, kConfig,
        "The image's settings, as a `config` step that comes after all the others."),
    Key("container", Map, kContainer, "The settings of the container in which checks run."),
    Key("checks", Maps, kCheck, "The tests that the image must pass before `publish` tags it."),
    Key("known-bad", MapsOrFile, kKnownBad,
        "Failures that do not hold the tags back, each until a date."),
    Key("publish", Map, kPublish, "Where the image goes, and its tags."),
};

constexpr std::array kDockerfileKeys{
    Key("dockerfile", Text, "The path of the Dockerfile that is built first."),
    Key("context", Text, "The build context, which by default is the Dockerfile's directory."),
    Key("target", Text, "The stage to build, which by default is the last."),
    Key("args", Env, "Build arguments; an empty value leaves the Dockerfile's default."),
    Key("deps", Flag, "`false` accepts Python requirements that the Dockerfile leaves unmet."),
};

constexpr std::array kPublishKeys{
    Key("to", Text,
        "A repository, `local:NAME` or `oci:DIR`; if it is empty, the image goes to the local store."),
    Key("tags", TextsOrMaps, kTag, "Fixed tags, which never move to another image."),
    Key("floating", TextsOrMaps, kTag,
        "Tags that move to each newer image that passes, such as `latest`."),
    Key("require-gpus", Words,
        "GPU architectures, such as `gfx942`, on each of which the GPU checks must pass."),
};

constexpr std::array kTagKeys{
    Key("tag", Text, "The tag."),
    Key("if", Text, "Leaves the tag out if the value is empty, `false`, `0`, `no` or `off`."),
};

constexpr std::array kSplitKeys{
    Key("split", Text,
        "Text that becomes several items, by the shell's quoting rules and with nothing expanded."),
};

}  // namespace

constexpr KeySet kRecipe{.title = "recipe", .keys = kRecipeKeys, .required = "graft"};
constexpr KeySet kDockerfile{
    .title = "Dockerfile base", .keys = kDockerfileKeys, .required = "dockerfile"};
constexpr KeySet kPublish{.title = "publish", .keys = kPublishKeys};
constexpr KeySet kTag{.title = "conditional tag", .keys = kTagKeys, .required = "tag"};
constexpr KeySet kSplit{.title = "split text", .keys = kSplitKeys, .required = "split"};

}  // namespace graft::keys
