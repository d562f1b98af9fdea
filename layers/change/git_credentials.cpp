#include "layers/change/git_credentials.hpp"

#include "support/http/url.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::string_view kPasswordFile = ".git-credentials";

bool is_in_git_directory(const ImagePath& path) {
    return contains(path.str(), "/.git/");
}

/// A reflog quotes the command line of a pull.
bool is_reflog(const ImagePath& path) {
    return path.str().ends_with("/logs/HEAD") || contains(path.str(), "/logs/refs/");
}

/// git's other files with URLs, such as FETCH_HEAD, have no section and so lose only their logins.
std::string without_logins(std::string_view text) {
    Strings kept;
    bool is_in_credentials = false;
    bool is_continued = false;
    for (const std::string_view line : split(text, '\n')) {
        const std::string setting = to_lower(trim(line));
        if (setting.starts_with('[')) {
            is_in_credentials = setting.starts_with("[credential");
        }
        if (is_continued || is_in_credentials || setting.starts_with("extraheader")) {
            is_continued = setting.ends_with('\\');
        } else {
            kept.push_back(contains(setting, "ssh://") ? std::string(line)
                                                       : without_secrets_in(line));
        }
    }
    return join(kept, "\n");
}

}  // namespace

bool is_gits_own(const ImagePath& path) {
    return is_in_git_directory(path) || is_one_of(path.name(), {".git", kPasswordFile});
}

void remove_git_credentials(SourceTree& tree, std::string_view top) {
    tree.remove_if([](const SourceFile& file) {
        return file.path.name() == kPasswordFile ||
               (file.path.name() == "credentials" && file.path.parent().name() == ".git");
    });
    for (std::size_t i = 0; i < tree.size(); ++i) {
        const SourceFile file = tree[i];
        if (file.entry.type == EntryType::File &&
            (top == ".git" || is_in_git_directory(file.path)) &&
            (is_one_of(file.path.name(), {"config", "config.worktree", "FETCH_HEAD"}) ||
             is_reflog(file.path))) {
            const std::string text = read_all(*file.content.open(), kMaxReadableFile);
            if (std::string open = without_logins(text); open != text) {
                tree.set_content(i, Content::of_bytes(std::move(open)));
            }
        }
    }
}

}  // namespace graft
