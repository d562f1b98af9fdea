#include "registry/remote/remote_tags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "registry/remote/session.hpp"
#include "support/http/retry.hpp"
#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/vectors.hpp"

namespace graft {

Url RemoteTags::url(std::string_view path) const {
    return session_->url(fmt::format("/v2/{}/{}", name_.path, path));
}

Strings RemoteTags::list() const {
    constexpr std::size_t kLargestPage = 32 * kMiB;
    constexpr std::size_t kMaxTags = 1'000'000;
    std::set<std::string> tags;
    const auto read_page = [&](const Url& page) {
        const HttpResponse response = session_->expect({.url = page}, {scope_for(name_, "pull")});
        decode_json(read_all(*response.body, kLargestPage), "the list", ErrorKind::Damaged,
                    [&](const Json& reply) {
                        tags.merge(optional_member<std::set<std::string>>(reply, "tags"));
                    });
        return response.next_page();
    };
    in_context("listing the tags of " + name_.str(), [&] {
        PageCounter pages;
        for (std::optional<Url> next = url("tags/list?n=1000"); next; pages.add()) {
            const Url page = *next;
            next = with_refetches(*reporter_, [&] { return read_page(page); });
            require_count_within(tags.size(), kMaxTags, "tags");
        }
        std::ranges::for_each(tags, require_valid_tag);
    });
    return {tags.begin(), tags.end()};
}

int RemoteTags::send_delete(const std::string& reference, const std::vector<int>& tolerated) const {
    return with_retries(*reporter_, [&] {
        const HttpResponse response =
            session_->send({.method = "DELETE", .url = url("manifests/" + reference)},
                           {scope_for(name_, "pull,push,delete")});
        if (!response.ok() && !contains(tolerated, response.status)) {
            throw session_->failure(response);
        }
        return response.status;
    });
}

bool RemoteTags::try_delete_tag(const std::string& tag) const {
    return send_delete(tag, {400, 404, 405}) < 400;
}

void RemoteTags::delete_manifest(const Digest& digest, bool is_hub) const {
    // Docker Hub may answer 500, and then finishes the deletion by itself.
    const auto tolerated = is_hub ? std::vector{404, 405, 500} : std::vector{404, 405};
    if (send_delete(digest.str(), tolerated) == 405) {
        throw Error::failed("{} does not allow deleting images", name_.registry)
            .with_hint(
                "use the registry's own tools, such as GitHub's packages API for GHCR or a lifecycle policy for ECR; distribution needs 'storage.delete.enabled'");
    }
}

}  // namespace graft
