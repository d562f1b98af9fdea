#include "resolve/pin_steps.hpp"

#include "layers/change/git_credentials.hpp"
#include "store/file_cache.hpp"
#include "support/overloaded.hpp"

namespace graft {
namespace {

class Pinner {
public:
    Pinner(std::vector<fs::path> own_paths, Sources& sources)
        : own_paths_(std::move(own_paths)), sources_(&sources) {}

    PinnedStep::Sources operator()(const WheelStep& step) const {
        std::vector<Artifact> artifacts;
        for (const std::string& from : step.from) {
            add_artifacts(from, step.match, artifacts);
        }
        return artifacts;
    }

    PinnedStep::Sources operator()(const UnpackStep& step) const {
        std::vector<Artifact> artifacts;
        add_artifacts(step.tree.from, "", artifacts);
        return artifacts;
    }

    PinnedStep::Sources operator()(const GitStep& step) const {
        PinnedCommit pinned{.url = sources_->git_url(step.url),
                            .commit = sources_->commit(step.url, step.ref)};
        pinned.tag = sources_->tag(step, pinned.commit);
        if (step.uncommitted && step.ref == "HEAD") {
            pinned.edits = read_git_edits(pinned.url, filter_for(step.exclude, step.keeps_private),
                                          step.submodules, sources_->workspace().reporter());
        }
        return pinned;
    }

    PinnedStep::Sources operator()(const CopyStep& step) const {
        const HostFilter filter = filter_for(step.tree.exclude, step.keeps_private);
        const auto [directory, pattern] = sources_->locate(step.tree.from);
        const fs::path literal = directory / pattern;
        PinnedTree pinned;
        fs::path top = literal.parent_path();
        if (!path_exists(literal)) {
            pinned.files = read_host_glob(directory, pattern, filter);
        } else if (fs::is_directory(literal)) {
            pinned.files = read_host_directory(literal, filter);
            top = fs::canonical(literal);
        } else {
            pinned = {.files = read_host_file(literal, filter), .is_single_file = true};
        }
        if (!step.tree.from.starts_with(kInputTreePrefix)) {  // what is committed is public
            remove_git_credentials(pinned.files, top.filename().native());
        }
        return pinned;
    }

    /// The other steps depend on nothing but the image.
    template <typename Other>
    PinnedStep::Sources operator()(const Other& /*step*/) const {
        return {};
    }

private:
    [[nodiscard]] HostFilter filter_for(const std::vector<std::string>& exclude,
                                        bool keeps_private) const {
        return {.exclusions = Exclusions(exclude),
                .skipped = own_paths_,
                .private_files = keeps_private ? PrivateFiles::Keep : PrivateFiles::Refuse};
    }

    /// A directory stands for the files in it that `match` matches.
    void add_artifacts(const std::string& from, const std::string& match,
                       std::vector<Artifact>& artifacts) const {
        if (Url::is_http(from)) {
            artifacts.emplace_back(sources_->pin(Url::parse(from)));
            return;
        }
        const auto [directory, pattern] = sources_->locate(from);
        for (const fs::path& path : match_host_paths(directory, pattern)) {
            const bool search = !match.empty() && fs::is_directory(path);
            for (const fs::path& file :
                 search ? match_host_paths(path, match) : std::vector{path}) {
                artifacts.emplace_back(FileCache(sources_->workspace().store()).pin(file));
            }
        }
    }

    std::vector<fs::path> own_paths_;
    Sources* sources_;
};

/// One file is copied to another place than a directory that holds just that file.
Digest fingerprint(const PinnedTree& tree) {
    return Digest::of(digest_of(tree.files).raw() + (tree.is_single_file ? "file" : "tree"));
}

Pin pin_of(const PinnedFile& file) {
    return LockedFile{.name = file.name, .size = file.file.size(), .digest = file.digest};
}

Pin pin_of(const PinnedUrl& url) {
    return LockedUrl{.url = url.url.redacted(),
                     .has_query = url.has_query,
                     .size = url.size,
                     .etag = url.etag,
                     .digest = url.digest,
                     .name = url.name};
}

}  // namespace

PinnedStep pin_step(const Step& step, const std::vector<fs::path>& own_paths, Sources& sources) {
    return {.step = step, .sources = std::visit(Pinner(own_paths, sources), step.action)};
}

LockedStep lock_of(const PinnedStep& pinned) {
    std::vector<Pin> pins;
    std::visit(
        Overloaded{[](std::monostate) {},
                   [](const std::vector<CopySource>& /*in the Dockerfile's own pin*/) {},
                   [&](const std::vector<Artifact>& artifacts) {
                       for (const Artifact& artifact : artifacts) {
                           pins.push_back(
                               std::visit([](const auto& each) { return pin_of(each); }, artifact));
                       }
                   },
                   [&](const PinnedCommit& git) {
                       const auto& step = std::get<GitStep>(pinned.step.action);
                       pins.emplace_back(LockedCommit{
                           .url = without_secrets(step.url),
                           .ref = step.ref,
                           .commit = git.commit,
                           .edits = git.edits.touched.empty() ? std::nullopt
                                                              : std::optional(git.edits.digest()),
                           .tag = git.tag});
                   },
                   [&](const PinnedTree& tree) {
                       pins.emplace_back(
                           LockedTree{.from = std::get<CopyStep>(pinned.step.action).tree.from,
                                      .digest = fingerprint(tree)});
                   }},
        pinned.sources);
    return {.kind = pinned.step.kind, .pins = std::move(pins)};
}

}  // namespace graft
