// The keys of steps.

#include <array>

#include "recipe/keys/keys.hpp"

namespace graft::keys {
namespace {

using enum KeyForm;

constexpr Key kStepName = Key(
    "name", Text, "What progress lines call the step; it changes neither the image nor the lock.");
constexpr Key kStepCondition =
    Key("if", Text, "Leaves the step out if the value is empty, `false`, `0`, `no` or `off`.");
constexpr Key kDeps =
    Key("deps", Flag, "`false` accepts Python requirements that the step leaves unmet.");
constexpr Key kOwner =
    Key("owner", Text, "`USER[:GROUP]` for the new files, by name or number; the default is root.");
constexpr Key kPython =
    Key("python", Text, "The interpreter in the image, which by default is the first on `PATH`.");
constexpr Key kSiteOwner = Key(
    "owner", Text, "`USER[:GROUP]` for the new files; the default is the owner of site-packages.");
constexpr Key kCompile = Key(
    "compile", Flag, "`true` has the image's interpreter write bytecode, which needs a container.");
constexpr Key kConstraints = Key("constraints", Texts, "Paths or URLs of pip constraints files.");
constexpr Key kIndex = Key(
    "index", Words, "The URL of the package index, in place of the one that the image's pip uses.");
constexpr Key kExtraIndex = Key("extra-index", Words, "The URLs of more package indexes.");
constexpr Key kReplace =
    Key("replace", Texts, "Installed projects that may give way to another version.");
constexpr Key kIndexSecrets =
    Key("secrets", Texts,
        "Names of the host's variables, for `${NAME}` in index URLs and requirements files.");
constexpr Key kExclude =
    Key("exclude", Texts, "Globs for what is left out, from the top of what is brought.");

constexpr std::array kWheelKeys{
    Key("from", Texts,
        "Paths, globs or URLs of wheels, or of zips or directories that hold wheels."),
    Key("match", Text, "A glob for the wheels inside a zip or a directory."),
    kPython,
    kSiteOwner,
    kCompile,
    kConstraints,
    kIndex,
    kExtraIndex,
    kReplace,
    kIndexSecrets,
    Key("deps", Flag,
        "`true` also installs what the wheels need, and `false` accepts requirements that stay unmet."),
};
constexpr KeySet kWheel{.title = "wheel step", .keys = kWheelKeys, .required = "from"};

constexpr std::array kPipKeys{
    Key("packages", Texts, "Requirements, as for `pip install`."),
    Key("requirements", Texts, "Paths or URLs of requirements files."),
    kConstraints,
    kIndex,
    kExtraIndex,
    kReplace,
    kIndexSecrets,
    kPython,
    kSiteOwner,
    kCompile,
    kDeps,
};
constexpr KeySet kPip{.title = "pip step", .keys = kPipKeys};

constexpr std::array kUninstallKeys{
    Key("projects", Texts, "The names of the Python projects to remove."),
    kPython,
    kDeps,
};
constexpr KeySet kUninstall{
    .title = "uninstall step", .keys = kUninstallKeys, .required = "projects"};

constexpr std::array kGitKeys{
    Key("url", Text, "Anything that git can fetch, or the path of a local checkout."),
    Key("ref", Text, "A branch, a tag, or a full or short commit id; the default is `HEAD`."),
    Key("to", Text, "The directory in the image, which is replaced whole."),
    kOwner,
    Key("submodules", Flag, "`true` checks out submodules, recursively."),
    Key("history", "shallow blobless full none",
        "How much history `.git` gets; the default is `shallow`, and `none` leaves `.git` out."),
    Key("uncommitted", Flag,
        "`true` adds a local checkout's changed and untracked files, but not those that git ignores."),
    Key("exclude", Texts, "Globs for uncommitted files that are left out."),
    Key("private", Flag,
        "`true` takes uncommitted files with private modes, which otherwise stop the step."),
    Key("tags", Flag, "`false` leaves out the nearest version tag."),
    Key("lfs", "content pointers",
        "Whether Git LFS files get their content, which is the default, or stay pointers."),
    Key("keep", Texts, "Globs for the directory's old files that stay, such as built ones."),
    Key("built-from", Texts,
        "Globs for the sources of the kept files; the step stops if one of them has changed."),
    Key("stale", Flag, "`true` goes on although a source in `built-from` has changed."),
    kDeps,
};
constexpr KeySet kGit{.title = "git step", .keys = kGitKeys, .required = "url to"};

constexpr std::array kCopyKeys{
    Key("from", Text, "A file, a directory or a glob on the host, or in an input's tree."),
    Key("to", Text, "The destination in the image; a final `/` makes it a directory."),
    kOwner,
    kExclude,
    Key("private", Flag, "`true` takes files with private modes, which otherwise stop the step."),
    kDeps,
};
constexpr KeySet kCopy{.title = "copy step", .keys = kCopyKeys, .required = "from to"};

constexpr std::array kUnpackKeys{
    Key("from", Text, "A path, glob or URL of a zip or a tar."),
    Key("to", Text, "The directory in the image that the archive is merged into."),
    kOwner,
    kExclude,
    kDeps,
};
constexpr KeySet kUnpack{.title = "unpack step", .keys = kUnpackKeys, .required = "from to"};

constexpr std::array kSymlinkKeys{
    Key("path", Text, "Where the link is, in the image."),
    Key("target", Text, "What the link points to."),
    kOwner,
    kDeps,
};
constexpr KeySet kSymlink{.title = "symlink step", .keys = kSymlinkKeys, .required = "path target"};

constexpr std::array kConfigKeys{
    Key("env", Env, "Environment variables; one may extend itself, as in `PATH: /opt/bin:$PATH`."),
    Key("labels", TextMap, "The image's labels."),
    Key("user", Text, "The user that containers run as."),
    Key("workdir", Text, "The directory in which containers start."),
    Key("entrypoint", Command, "The image's entrypoint; a new one clears the base's `cmd`."),
    Key("cmd", Command, "The image's default command."),
    kDeps,
};

constexpr std::array kRunStepKeys{
    Key("run", Command, "The command, as text for `/bin/sh -ec` or as a list of arguments."),
    Key("env", Env, "Environment variables for this command alone."),
    Key("secrets", Texts,
        "Names of the host's variables, which the command gets and the image does not."),
    Key("user", Text, "The user that runs the command; the default is the image's."),
    Key("workdir", Text, "The command's directory; the default is the image's."),
    Key("gpu", Flag, "`true` gives the command all of the machine's GPUs."),
    kDeps,
    kStepCondition,
    kStepName,
};

constexpr std::array kStepKeys{
    kStepName,
    kStepCondition,
    kDeps,
    Key("run", Command,
        "Runs a command in a container, and makes this a run step, which has more keys."),
    Key("wheel", TextsOrMap, kWheel, "Installs wheels as pip would, without a container."),
    Key("pip", TextsOrMap, kPip,
        "Installs requirements from an index, as wheels that the lock pins."),
    Key("uninstall", TextsOrMap, kUninstall, "Removes installed Python projects."),
    Key("git", Map, kGit, "Checks out a git commit into the image."),
    Key("copy", Map, kCopy, "Copies files from the host."),
    Key("unpack", Map, kUnpack, "Unpacks an archive into the image."),
    Key("symlink", Map, kSymlink, "Makes a symbolic link."),
    Key("remove", Texts, "Removes paths or globs from the image; each must match something."),
    Key("config", Map, kConfig, "Changes the image's settings, for later steps too."),
};

}  // namespace

constexpr KeySet kConfig{.title = "config", .keys = kConfigKeys};
constexpr KeySet kRunStep{.title = "run step", .keys = kRunStepKeys, .required = "run"};
constexpr KeySet kStep{.title = "step", .keys = kStepKeys};

}  // namespace graft::keys
