// The keys of inputs.

#include <array>

#include "recipe/keys/keys.hpp"

namespace graft::keys {
namespace {

using enum KeyForm;

constexpr Key kRepo = Key("repo", Text, "The GitHub repository, as `OWNER/NAME`.");
constexpr Key kWorkflow = Key("workflow", Text, "The workflow's file name, or its id.");
constexpr Key kArtifact = Key("artifact", Text, "A glob that matches the name of one artifact.");
constexpr Key kEvent =
    Key("event", Text,
        "The event that started the run, such as `push`; by default any but a pull request.");
constexpr Key kRequire =
    Key("require", "artifact run",
        "`run` needs the run to have passed; by default it only needs to have the artifact.");
constexpr Key kBranch =
    Key("branch", Text, "The branch whose newest usable commit is taken; the default is `main`.");
constexpr Key kCommit =
    Key("commit", Text,
        "A full or short commit id, a tag or a branch; the default is the newest usable commit.");

constexpr std::array kGitInputKeys{
    Key("url", Text, "Anything that git can fetch, or the path of a local checkout."),
    Key("ref", Text,
        "A branch, a tag, or a full or short commit id; the default is `branch`, or else `HEAD`."),
    Key("branch", Text,
        "The branch that the commit is of, for the fields `on_default_branch` and `branch_suffix`."),
};
constexpr KeySet kGitInput{.title = "git input", .keys = kGitInputKeys, .required = "url"};

constexpr std::array kUrlInputKeys{
    Key("url", Text, "The file's http or https URL."),
    Key("sha256", Text, "The SHA-256 that the file must have."),
};
constexpr KeySet kUrlInput{.title = "url input", .keys = kUrlInputKeys, .required = "url"};

constexpr std::array kImageInputKeys{
    Key("name", Text, "The image, in a registry or in the local store."),
    Key("dated", Text, "A glob for the dated tags among which the same image is looked for."),
};
constexpr KeySet kImageInput{.title = "image input", .keys = kImageInputKeys, .required = "name"};

constexpr std::array kGitHubRunKeys{
    kRepo, kWorkflow, kArtifact, kEvent, kRequire, kBranch, kCommit,
};
constexpr KeySet kGitHubRun{
    .title = "github-run input", .keys = kGitHubRunKeys, .required = "repo workflow artifact"};

constexpr std::array kFallbackKeys{
    kRepo, kWorkflow, kArtifact, kEvent, kRequire,
};

constexpr std::array kWheelManifestKeys{
    Key("url", Text, "The URL of the branch's manifest."),
    Key("python", Text, "The Python version whose wheel is taken, such as `3.12` or `cp312`."),
    Key("branch", Text, "The branch that the manifest must name; the default is `main`."),
    Key("commit", Text,
        "A full commit id or, with a `fallback`, any ref; the default is the newest commit."),
    Key("fallback", Map, kFallback,
        "The workflow whose artifact is taken if no manifest has the commit."),
};
constexpr KeySet kWheelManifest{
    .title = "wheel-manifest input", .keys = kWheelManifestKeys, .required = "url python"};

constexpr std::array kPytorchCiKeys{
    Key("repo", Text, "The GitHub repository; the default is `pytorch/pytorch`."),
    Key("workflow", Text, "The workflow's file name; the default is `trunk.yml`."),
    kBranch,
    kCommit,
    Key("run", Text, "The id of the one run of `commit` that will do."),
    Key("job", Text, "A glob for the build environment or, if none matches, for the job's id."),
    Key("require", "run build",
        "What must have passed; the default is `build` with a `commit`, and else `run`."),
    Key("images", Text, "The repository of CI images; the default is `ghcr.io/pytorch/ci-image`."),
    Key("artifacts", Text, "The URL of the bucket that holds the builds' artifacts."),
};
constexpr KeySet kPytorchCi{.title = "pytorch-ci input", .keys = kPytorchCiKeys};

constexpr std::array kInputKeys{
    Key("git", Map, kGitInput, "A commit of a git repository."),
    Key("url", TextOrMap, kUrlInput, "A file at a URL."),
    Key("image", TextOrMap, kImageInput, "An image, with its digest and its dated tag."),
    Key("github-run", Map, kGitHubRun, "An artifact of a GitHub Actions run."),
    Key("wheel-manifest", Map, kWheelManifest, "A wheel that a nightly manifest lists."),
    Key("pytorch-ci", Map, kPytorchCi,
        "A ROCm build of PyTorch's CI, with the image that it was made in."),
};

}  // namespace

constexpr KeySet kFallback{
    .title = "fallback", .keys = kFallbackKeys, .required = "repo workflow artifact"};
constexpr KeySet kInput{.title = "input", .keys = kInputKeys};

}  // namespace graft::keys
