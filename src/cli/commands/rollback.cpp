#include "publish/rollback.hpp"

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "report/history/history_file.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

/// A bare tag or digest is one of the same repository.
Selector selector_within(const Place& repository, const std::string& text) {
    if (const auto digest = Digest::try_parse(text)) {
        return {.digest = digest};
    }
    if (!contains(text, '/') && !contains(text, ':')) {
        require_valid_tag(text);
        return {.tag = text};
    }
    const Location image = Location::parse(text);
    if (to_string(image.place) != to_string(repository) || image.selector.empty()) {
        throw Error::bad_input("--to: '{}' is no tag or digest of {}", text, to_string(repository))
            .with_hint("bring an image from elsewhere there with 'graft copy' first");
    }
    return image.selector;
}

}  // namespace

ExitStatus rollback_command(CommandLine& line, Console& console) {
    std::string name;
    std::string to;
    std::string history;
    bool force = false;
    line.operand("REPOSITORY:TAG", "The floating tag", name);
    line.flag("--to IMAGE",
              "A tag, digest or image of that repository (default: the last good one)", to);
    line.flag("--history FILE", "Go back to the last night with neither a failure nor a regression",
              history);
    line.flag("--force", "Let --to name an image that is not known to have passed", force);
    line.parse();
    line.exclude("--to", {"--history"});
    line.require("--force", "--to");
    const auto [repository, selector] = Location::parse(name);
    if (!std::holds_alternative<InRegistry>(repository) || selector.tag.empty() ||
        selector.digest) {
        throw Error::bad_input("'{}' is not a tag in a registry", name)
            .with_hint("write REPOSITORY:TAG; a local name is moved with 'graft tag'");
    }
    const RollbackRequest request{
        .repository = repository,
        .tag = selector.tag,
        .to = to.empty() ? std::nullopt : std::optional(selector_within(repository, to)),
        .history = history.empty() ? std::nullopt : std::optional(load_history(history)),
        .force = force};
    Workspace workspace(Store::default_home(), console);
    const Rollback done = roll_back(request, workspace);
    console.note("moved {} back to {}; {} gets it again only with --force", name, done.to.brief(),
                 done.from.brief());
    return report_image({.title = "Rolled back",
                         .name = to_string(repository),
                         .digest = done.to,
                         .tags = {selector.tag}},
                        {{"tag", selector.tag}, {"left", done.from}}, console);
}

}  // namespace graft
