// pull, push and tag.

#include "cli/commands.hpp"
#include "cli/flags/shared.hpp"
#include "cli/flags/values.hpp"
#include "publish/copy_image.hpp"
#include "store/local_names.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

void declare_quiet(CommandLine& line, bool& is_quiet) {
    line.flag("-q,--quiet", "Show no progress, and print only its name", is_quiet);
}

/// Gives the name with "latest" if it had neither a tag nor a digest.
Reference with_default_tag(Reference name) {
    name.selector.tag = name.selector.empty() ? "latest" : name.selector.tag;
    return name;
}

std::string default_tag_notice(const Reference& name) {
    return name.selector.empty() ? "Using default tag: latest\n" : "";
}

}  // namespace

ExitStatus pull_command(CommandLine& line, Console& console) {
    std::string given;
    bool is_quiet = false;
    std::optional<Platform> platform;
    line.operand("IMAGE", "NAME[:TAG] or NAME@DIGEST", given);
    declare_quiet(line, is_quiet);
    declare_platform(line, platform);
    line.parse();
    console.set_progress(is_quiet ? Console::Progress::Quiet : Console::Progress::Auto);
    const Reference typed = Reference::parse(given);
    const Reference name = with_default_tag(typed);
    const auto& [repository, selector] = name;
    Workspace workspace(Store::default_home(), console);
    const auto [digest, is_new] = pull_image(name, platform, workspace);
    const std::string exact = selector.digest ? "@" + selector.digest->str() : selector.suffix();
    const std::string story = fmt::format(
        "{}{}: Pulling from {}\nDigest: {}\nStatus: {} for {}{}\n", default_tag_notice(typed),
        selector.digest ? repository.str() + exact : selector.tag, repository.path, digest.str(),
        is_new ? "Downloaded newer image" : "Image is up to date", repository.familiar(), exact);
    const std::string full = repository.str() + selector.suffix();
    console.result({{"image", full}, {"digest", digest}}, (is_quiet ? "" : story) + full + "\n");
    return ExitStatus::Done;
}

ExitStatus push_command(CommandLine& line, Console& console) {
    std::string given;
    bool is_quiet = false;
    bool pushes_all = false;
    CopyOptions options;
    line.operand("IMAGE", "NAME[:TAG] in the local store", given);
    line.flag("-a,--all-tags", "Send every tag of that name", pushes_all);
    declare_quiet(line, is_quiet);
    declare_sharing(line, options.share_indexes);
    line.parse();
    console.set_progress(is_quiet ? Console::Progress::Quiet : Console::Progress::Auto);
    const Reference name = Reference::parse(given);
    if (name.selector.digest || (pushes_all && !name.selector.empty())) {
        throw line.usage_error("push takes no digest, and with --all-tags no tag");
    }
    if (!is_quiet && !console.wants_json()) {
        console.result(fmt::format("{}The push refers to repository [{}]\n",
                                   pushes_all ? "" : default_tag_notice(name),
                                   name.repository.str()));
    }
    Workspace workspace(Store::default_home(), console);
    const auto entries =
        filtered(workspace.store().catalog().entries(), [&](const CatalogEntry& entry) {
            return !entry.tag.empty() &&
                   entry.matches(name.repository,
                                 pushes_all ? Selector{.tag = entry.tag} : name.selector);
        });
    if (entries.empty()) {
        throw Error::not_found("the store has no image {}", given)
            .with_hint("'graft tag' gives an image that name");
    }
    Json pushed = Json::object();
    std::string story;
    for (const CatalogEntry& entry : entries) {
        copy_image({.place = InStore{entry.name}, .selector = {.digest = entry.digest}},
                   {.place = InRegistry{entry.name}, .selector = {.tag = entry.tag}}, options,
                   workspace);
        pushed[entry.tag] = entry.digest;
        story += fmt::format("{}: digest: {} size: {}\n", entry.tag, entry.digest.str(),
                             workspace.load(entry).manifest.bytes().size());
    }
    const std::string full =
        name.repository.str() + (pushes_all ? "" : with_default_tag(name).selector.suffix());
    console.result({{"image", full}, {"tags", pushed}}, is_quiet ? full + "\n" : story);
    return ExitStatus::Done;
}

ExitStatus tag_command(CommandLine& line, Console& console) {
    std::string source;
    std::string target;
    line.operand("SOURCE", "A name or an id in the local store", source);
    line.operand("TARGET", "NAME[:TAG]", target);
    line.parse();
    const Reference name = parse_local_name(target);
    require_no_digest(name.selector, target);
    const Store store(Store::default_home());
    const CatalogEntry entry = require_entries(source, store).front();
    // Only this platform's image is here, so the new name does not stand for an index.
    store.catalog().add({.name = name.repository,
                         .tag = name.selector.tag_or_latest(),
                         .digest = entry.digest,
                         .borrowed = entry.borrowed});
    console.result({{"digest", entry.digest}}, "");
    return ExitStatus::Done;
}

}  // namespace graft
