#include "resolve/inputs/inputs.hpp"

#include <algorithm>

#include "support/overloaded.hpp"
#include "support/text/strings.hpp"
#include "upstream/git/checkout.hpp"

namespace graft {
namespace {

InputFields resolve_git(const std::string& name, const GitInput& input, Sources& sources) {
    const std::string commit = sources.commit(input.url, input.ref);
    const bool is_default =
        input.branch.empty() ||
        input.branch == default_branch(sources.git_url(input.url), sources.workspace());
    std::string suffix = is_default ? "" : "-" + input.branch;
    std::ranges::replace_if(
        suffix, [](char c) { return !is_alphanumeric(c) && !contains("._-", c); }, '-');
    return with_commit({{"url", input.url},
                        {"tree", std::string(kInputTreePrefix) + name},
                        {"on_default_branch", is_default ? "true" : "false"},
                        {"branch_suffix", suffix}},
                       commit,
                       fetch_commit_time(sources.git_url(input.url), commit, sources.workspace()));
}

InputFields resolve_kind(const UrlInput& input, Sources& sources) {
    PinnedUrl pinned = sources.pin(Url::parse(input.url));
    if (input.digest) {
        pinned.digest = input.digest;
        sources.remember(pinned);
    }
    return {{"url", input.url},
            {"file", pinned.url.file_name()},
            {"size", pinned.size ? std::to_string(*pinned.size) : ""},
            {"etag", pinned.etag},
            {"sha256", input.digest ? input.digest->hex() : ""}};
}

}  // namespace

InputFields resolve_input(const Input& input, Sources& sources) {
    return std::visit(
        Overloaded{[&](const GitInput& git) { return resolve_git(input.name, git, sources); },
                   [&](const auto& kind) { return resolve_kind(kind, sources); }},
        input.request);
}

InputFields with_commit(InputFields fields, const std::string& commit, UnixTime time) {
    fields.insert(
        {{"commit", commit}, {"short", short_commit(commit)}, {"committed", to_rfc3339(time)}});
    return fields;
}

}  // namespace graft
