#include "upstream/git/submodules.hpp"

#include <fmt/core.h>

#include <map>

#include "support/text/strings.hpp"
#include "upstream/git/clone.hpp"

namespace graft {

std::vector<Submodule> list_submodules(const GitRepository& repository, const std::string& commit) {
    const std::string listing =
        repository.try_run({"config", "--null", "--list", "--blob", commit + ":.gitmodules"}).out;
    std::map<std::string, std::string_view> settings;
    std::map<std::string_view, std::string_view> names_by_path;
    for (const std::string_view setting : split(listing, '\0')) {
        auto [key, value, has_value] = cut(setting, "\n");
        settings[std::string(key)] = value;
        if (consume_prefix(key, "submodule.") && consume_suffix(key, ".path")) {
            names_by_path[value] = key;
        }
    }
    std::vector<Submodule> submodules;
    const std::string tree = repository.run({"ls-tree", "-r", "-d", "-z", commit});
    for (std::string_view line : split(tree, '\0')) {
        const Cut entry = consume_prefix(line, "160000 commit ") ? cut(line, "\t") : Cut{};
        if (!entry.found || !names_by_path.contains(entry.after)) {
            continue;
        }
        const std::string_view name = names_by_path[entry.after];
        const auto setting = [&](const char* key) {
            return std::string(settings[fmt::format("submodule.{}.{}", name, key)]);
        };
        if (setting("url").empty()) {
            throw Error::bad_input(".gitmodules has no URL for the submodule {}", entry.after)
                .with_hint("leave out 'submodules'");
        }
        submodules.push_back({.name = std::string(name),
                              .path = std::string(entry.after),
                              .commit = std::string(entry.before),
                              .url = setting("url"),
                              .is_turned_off = setting("update") == "none"});
    }
    return submodules;
}

GitUrl source_of(const Submodule& submodule, const GitUrl& parent) {
    const auto clone = LocalClone::at(parent);
    if (!clone) {
        return parent.submodule(submodule.url);
    }
    // The last place serves a directory of mirrors, where a relative URL holds as on the server.
    for (const GitUrl& url : {GitUrl(clone->directory() / submodule.path, "/"),
                              GitUrl(clone->git_path("modules/" + submodule.name), "/"),
                              parent.submodule(submodule.url)}) {
        if (const auto copy = LocalClone::at(url);
            copy && copy->ask({"cat-file", "-t", submodule.commit}) == "commit") {
            return url;
        }
    }
    const std::string own = clone->ask({"config", fmt::format("submodule.{}.url", submodule.name)});
    return own.empty() ? clone->upstream().submodule(submodule.url)
                       : GitUrl(own, clone->directory());
}

}  // namespace graft
