#include "resolve/pin_steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <concepts>
#include <ranges>

#include "layers/change/git_credentials.hpp"
#include "recipe/portable.hpp"
#include "resolve/pin_requirements.hpp"
#include "store/file_cache.hpp"
#include "support/overloaded.hpp"
#include "support/secrets/secret_text.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

template <typename Kind>
concept HasNoSource = std::same_as<typename Kind::Source, NoSource>;

/// Finds the source of each kind of step.
class Pinner {
public:
    Pinner(const std::vector<fs::path>& own_paths, Sources& sources, const BuildContexts* contexts)
        : own_paths_(&own_paths), sources_(&sources), contexts_(contexts) {}

    NoSource operator()(const HasNoSource auto& /*step*/) const { return {}; }

    PinnedWheels operator()(const WheelStep& step) const {
        return {
            find_artifacts(step.from, step.match),
            step.needs ? std::optional(pin_requirements(*step.needs, *sources_)) : std::nullopt};
    }

    PinnedRequirements operator()(const PipStep& step) const {
        return pin_requirements(step.wanted, *sources_);
    }

    PinnedArtifacts operator()(const UnpackStep& step) const {
        return find_artifacts({step.tree.from}, "");
    }

    PinnedContext operator()(const AddStep& step) const {
        return std::visit(
            Overloaded{
                [&](const FromContext& from) {
                    return PinnedContext{.matches = contexts_->at(from.name).select(step.choice)};
                },
                [](const FromStage& /*from*/) { return PinnedContext(); },
                [&](const FromUrl& from) {
                    return PinnedContext{
                        .download = sources_->pin_by_content(Url::parse(from.url), from.checksum)};
                },
                [&](const FromGit& from) { return PinnedContext{.commit = pin_checked(from)}; },
                [](const std::vector<InlineFile>& files) {
                    return PinnedContext{.matches = transformed(files, as_source)};
                }},
            step.from);
    }

    PinnedMounts operator()(const RunStep& step) const {
        PinnedMounts pinned;
        for (std::size_t i = 0; i < step.file_mounts.size(); ++i) {
            const FileMount& mount = step.file_mounts[i];
            if (const auto* context =
                    mount.from ? std::get_if<FromContext>(&*mount.from) : nullptr) {
                const std::string& path = mount.source.str();
                auto matches =
                    contexts_->at(context->name)
                        .select({.patterns = {has_wildcards(path) ? escape_glob(path) : path}});
                if (matches.empty()) {
                    throw Error::not_found("there is no {}", mount.source.relative())
                        .with_hint("a mount's source takes no wildcards");
                }
                pinned.sources[i] = std::move(matches.front());
            }
        }
        return pinned;
    }

    PinnedCommit operator()(const GitStep& step) const {
        PinnedCommit pinned{.url = sources_->git_url(step.url),
                            .commit = sources_->commit(step.url, step.ref)};
        pinned.tag = sources_->tag(step, pinned.commit);
        if (step.uncommitted && step.ref == "HEAD") {
            pinned.edits = read_git_edits(pinned.url, filter_for(step.exclude, step.keeps_private),
                                          step.submodules, sources_->workspace().reporter());
        }
        return pinned;
    }

    PinnedTree operator()(const CopyStep& step) const {
        HostFilter filter = filter_for(step.tree.exclude, step.keeps_private);
        const auto [directory, pattern] = sources_->locate(step.tree.from);
        const fs::path literal = directory / pattern;
        filter.digest_memory = FileCache(sources_->workspace().store()).digest_memory(literal);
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

private:
    static CopySource as_source(const InlineFile& file) {
        return CopySource::of_file(file.name, kPlainMode, Content::of_bytes(file.text));
    }

    [[nodiscard]] PinnedCommit pin_checked(const FromGit& git) const {
        PinnedCommit pinned = (*this)(git.checkout);
        if (!pinned.commit.starts_with(git.checksum)) {
            throw Error::failed("'{}' is the commit {}, and the checksum is {}", git.checkout.ref,
                                pinned.commit, git.checksum);
        }
        return pinned;
    }

    [[nodiscard]] HostFilter filter_for(const Strings& exclude, bool keeps_private) const {
        return {.exclusions = PathPatterns(exclude),
                .skipped = *own_paths_,
                .private_files = keeps_private ? PrivateFiles::Keep : PrivateFiles::Refuse};
    }

    /// A directory stands for the files in it that `match` matches.
    [[nodiscard]] PinnedArtifacts find_artifacts(const Strings& places,
                                                 const std::string& match) const {
        std::vector<Artifact> artifacts;
        for (const std::string& from : places) {
            if (Url::is_http(from)) {
                artifacts.emplace_back(sources_->pin(Url::parse(from)));
                continue;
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
        return {std::move(artifacts)};
    }

    const std::vector<fs::path>* own_paths_;
    Sources* sources_;
    const BuildContexts* contexts_;
};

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

std::vector<Pin> pins_of(const auto& /*step*/, const PinnedArtifacts& source) {
    return transformed<Pin>(source.artifacts, [](const Artifact& artifact) {
        return std::visit([](const auto& each) { return pin_of(each); }, artifact);
    });
}

std::vector<Pin> pins_of(const GitStep& step, const PinnedCommit& git) {
    return {LockedCommit{
        .url = without_secrets(step.url),
        .ref = step.ref,
        .commit = git.commit,
        .edits = git.edits.touched.empty() ? std::nullopt : std::optional(git.edits.digest()),
        .tag = git.tag}};
}

std::vector<Pin> pins_of(const CopyStep& step, const PinnedTree& tree) {
    // A single file is copied to another place than a directory that holds just that file.
    const char* form = tree.is_single_file ? "file" : "tree";
    return {LockedTree{.from = step.tree.from,
                       .digest = Digest::of(digest_of(tree.files).raw() + form)}};
}

/// A context has no pins of its own, since `LockedDockerfile::plan` covers it.
std::vector<Pin> pins_of(const AddStep& step, const PinnedContext& source) {
    if (source.commit) {
        return pins_of(std::get<FromGit>(step.from).checkout, *source.commit);
    }
    if (!source.download) {
        return {};
    }
    const Url url = Url::parse(std::get<FromUrl>(step.from).url);
    const auto digest = std::visit(
        [](const auto& each) { return std::optional<Digest>(each.digest); }, *source.download);
    return {pin_of(PinnedUrl{.url = url, .digest = digest})};
}

template <typename Source>
    requires std::same_as<Source, NoSource> || std::same_as<Source, PinnedMounts> ||
             std::same_as<Source, PinnedRequirements>
std::vector<Pin> pins_of(const auto& /*step*/, const Source& /*source*/) {
    return {};
}

bool is_local_git(const std::string& url) {
    return GitUrl(url, "/").is_local();
}

bool is_local_source(const std::string& from, const Lock& lock) {
    std::string_view tree = from;
    if (!consume_prefix(tree, kInputTreePrefix)) {
        return !Url::is_http(from);
    }
    const auto input = lock.inputs.find(std::string(cut(tree, "/").before));
    return input == lock.inputs.end() || !input->second.fields.contains("url") ||
           is_local_git(input->second.fields.at("url"));
}

/// Replaces each secret by a digest, since a secret may be what tells two builds apart.
void withhold_secrets(RunStep& run) {
    const auto withhold = [](std::string& text, const std::string& secret) {
        text = replace_all(text, secret, fmt::format("{} {}", kMask, Digest::of(secret).brief()));
    };
    for (auto& [name, value] : run.env) {
        if (looks_secret(name, value)) {
            withhold(value, value);
        }
    }
    for (const auto& [parameter, secret] : run.secret_parameters) {
        for (std::string& argument : run.command) {
            withhold(argument, secret);
        }
        for (auto& [name, value] : run.env) {
            withhold(value, secret);
        }
    }
}

}  // namespace

PinnedStep pin_step(const Step& step, const std::vector<fs::path>& own_paths, Sources& sources,
                    const BuildContexts* contexts) {
    const Pinner pinner(own_paths, sources, contexts);
    const auto pin = [&]<typename Kind>(const Kind& kind) -> AnyStep<Pinned> {
        return Pinned<Kind>{.step = kind, .source = pinner(kind)};
    };
    return {.where = step.where,
            .action = std::visit(pin, step.action),
            .instruction = step.instruction,
            .accepts_unmet = step.accepts_unmet,
            .title = step.title};
}

LockedStep lock_of(const PinnedStep& pinned) {
    const auto pins = [](const auto& action) { return pins_of(action.step, action.source); };
    const PinnedRequirements* requirements = pinned.requirements();
    return {.kind = pinned.step().name(),
            .pins = std::visit(pins, pinned.action),
            .requirements =
                requirements != nullptr ? std::optional(requirements->locked) : std::nullopt};
}

std::string context_digests_of(const PinnedStep& pinned) {
    std::string digests;
    const auto add = [&](const CopySource& source) { digests += source.identity(); };
    if (const auto* copy = std::get_if<Pinned<AddStep>>(&pinned.action)) {
        std::ranges::for_each(copy->source.matches, add);
    } else if (const auto* run = std::get_if<Pinned<RunStep>>(&pinned.action)) {
        std::ranges::for_each(std::views::values(run->source.sources), add);
    }
    return digests;
}

Step carried_step(const PinnedStep& pinned) {
    Step step = pinned.step();
    if (auto* git = std::get_if<GitStep>(&step.action)) {
        git->url = is_local_git(git->url) ? std::string(kLocalSource) : git->url;
        git->ref = std::get<Pinned<GitStep>>(pinned.action).source.commit;
    } else if (auto* run = std::get_if<RunStep>(&step.action)) {
        withhold_secrets(*run);
    }
    return step;
}

bool needs_the_host(const Step& step, const Lock& lock) {
    const auto is_local = [&](const std::string& from) { return is_local_source(from, lock); };
    if (const Requirements* wanted = step.requirements()) {
        const auto is_a_path = [](const std::string& file) { return file != kLocalSource; };
        if (!wanted->secrets.empty() ||
            std::ranges::any_of(concatenated(wanted->files, wanted->constraints), is_a_path)) {
            return true;
        }
    }
    return std::visit(
        Overloaded{
            [&](const WheelStep& wheel) { return std::ranges::any_of(wheel.from, is_local); },
            [](const PipStep& /*pip*/) { return false; },
            [&](const CopyStep& copy) { return is_local(copy.tree.from); },
            [&](const UnpackStep& unpack) { return is_local(unpack.tree.from); },
            [](const GitStep& git) { return is_local_git(git.url); },
            [](const AddStep& /*add*/) { return true; },
            [](const RunStep& run) { return !run.file_mounts.empty(); },
            [](const HasNoSource auto& /*other*/) { return false; }},
        step.action);
}

}  // namespace graft
