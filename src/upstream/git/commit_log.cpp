#include "upstream/git/commit_log.hpp"

#include <algorithm>

#include "support/http/url.hpp"
#include "support/text/strings.hpp"
#include "upstream/git/history.hpp"

namespace graft {
namespace {

std::vector<LoggedCommit> read_log(const GitRepository& repository, const Strings& revisions) {
    const std::string log = repository.run(concatenated(
        Strings{"log", "--first-parent", "--reverse", "--format=%H%x00%P%x00%an%x00%s"},
        revisions));
    return transformed(split_lines(trim(log)), [](std::string_view line) {
        auto fields = split(line, '\0');
        fields.resize(4);
        return LoggedCommit{.id = std::string(fields[0]),
                            .parent = std::string(cut(fields[1], " ").before),
                            .subject = std::string(fields[3]),
                            .author = std::string(fields[2])};
    });
}

}  // namespace

std::vector<LoggedCommit> list_commits(const GitUrl& url, const std::string& first,
                                       const std::string& last, Workspace& workspace) {
    const std::string from = resolve_git_ref(url, first, workspace);
    const std::string to = resolve_git_ref(url, last, workspace);
    const GitRepository repository(url, workspace);
    CommitHistory history(repository, to);
    std::vector<LoggedCommit> later;
    // A list that ends where the history was cut off may go on behind the cut.
    while (from != to && history.deepen()) {
        if (contains(history.order(), from)) {
            later = read_log(repository, {to, "^" + from});
            if (!later.front().parent.empty()) {
                break;
            }
        }
    }
    if (later.empty()) {
        throw not_an_ancestor(first, last);
    }
    return concatenated(read_log(repository, {"--max-count=1", from}), later);
}

std::string short_commit(const std::string& commit) {
    constexpr std::size_t kDigits = 7;
    return commit.substr(0, kDigits);
}

Error not_an_ancestor(const std::string& first, const std::string& last) {
    return Error::bad_input("{} does not come before {}", first, last)
        .with_hint("name an earlier commit of the same branch first");
}

std::string web_page_of(std::string_view repository, std::string_view page) {
    consume_suffix(repository, "/");
    consume_suffix(repository, ".git");
    return Url::is_http(repository) && is_word(page, "/.") ? fmt::format("{}/{}", repository, page)
                                                           : "";
}

}  // namespace graft
