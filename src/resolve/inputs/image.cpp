
#include <algorithm>

#include "registry/transfer.hpp"
#include "resolve/inputs/inputs.hpp"
#include "support/text/glob.hpp"
#include "support/threads/tasks.hpp"

namespace graft {
namespace {

/// Gives the matching tags, newest first.
Strings dated_tags(const ImageInput& input, Workspace& workspace) {
    const auto* remote = std::get_if<InRegistry>(&input.name.place);
    if (remote == nullptr) {
        return {};
    }
    Strings tags = workspace.open_tags(remote->name).list();
    std::erase_if(tags, [&](const std::string& tag) {
        return tag == input.name.selector.tag_or_latest() || !glob_matches(input.dated, tag);
    });
    std::ranges::sort(tags, std::greater(), [](const std::string& tag) {
        return std::pair(date_in_tag(tag).value_or(0), tag);
    });
    return tags;
}

/// The newest tag usually matches, so it is asked for alone.
std::optional<std::string> first_with_digest(std::span<const std::string> tags,
                                             const Digest& digest, Repository& repository) {
    for (std::size_t batch = 1; !tags.empty(); batch = 2 * kParallelTransfers) {
        std::vector<std::optional<Digest>> digests(std::min(batch, tags.size()));
        parallel_for(digests.size(), digests.size(),
                     [&](std::size_t i) { digests[i] = repository.resolve_tag(tags[i]); });
        if (const auto found = std::ranges::find(digests, digest); found != digests.end()) {
            return tags[static_cast<std::size_t>(found - digests.begin())];
        }
        tags = tags.subspan(digests.size());
    }
    return std::nullopt;
}

Selector pin_tag(const ImageInput& input, Workspace& workspace) {
    const RepositoryPtr repository = workspace.open(input.name.place);
    std::string tag = input.name.selector.tag_or_latest();
    const auto digest = repository->resolve_tag(tag);
    if (!digest) {
        throw Error::not_found("the image {}:{} was not found", repository->name(), tag)
            .with_hint("check its name and tag");
    }
    try {
        tag = first_with_digest(dated_tags(input, workspace), *digest, *repository).value_or(tag);
    } catch (const Error& error) {
        workspace.reporter().warn("cannot tell which dated tag '{}' is: {}", tag, error.what());
    }
    return {.tag = tag, .digest = digest};
}

Selector pin_tag_or_hint(const ImageInput& input, Workspace& workspace) {
    try {
        return pin_tag(input, workspace);
    } catch (const Error& error) {
        throw workspace.with_local_hint(error, input.name);
    }
}

}  // namespace

InputFields resolve_kind(const ImageInput& input, Sources& sources) {
    const Selector pinned = input.name.selector.digest
                                ? input.name.selector
                                : pin_tag_or_hint(input, sources.workspace());
    const Digest digest = pinned.digest.value_or(Digest());
    const std::string name = to_string(input.name.place);
    return {{"image", name + pinned.suffix()},
            {"name", name},
            {"tag", pinned.tag},
            {"digest", digest.str()},
            {"short", digest.brief()}};
}

}  // namespace graft
