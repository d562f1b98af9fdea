#include "layers/files/merged_view.hpp"

#include <algorithm>
#include <set>

#include "support/error.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"
#include "support/vectors.hpp"

namespace graft {

MergedView MergedView::with(const LayerFiles& layer) const {
    MergedView view = *this;
    view.roots_.insert(view.roots_.begin(), {.layer = &layer, .id = layer.root()});
    return view;
}

MergedView MergedView::confined_to(const ImagePath& directory) const {
    MergedView view;
    view.roots_ = walk(directory, LastLink::Follow).stack;
    return view;
}

MergedView::Stack MergedView::look_up(const Stack& directory, std::string_view name) {
    Stack found;
    for (const auto& [layer, id] : directory) {
        const auto child = layer->child(id, name);
        if (!child) {
            continue;
        }
        const Entry entry = layer->entry(*child);
        if (entry.is_directory() || (found.empty() && entry.type != EntryType::Whiteout)) {
            found.push_back({.layer = layer, .id = *child});
        }
        if (!entry.is_directory() || entry.opaque) {
            break;
        }
    }
    return found;
}

MergedView::Found MergedView::walk(const ImagePath& path, LastLink last_link) const {
    constexpr int kMaxLinks = 40;  // as in Linux
    const auto parts = path.parts();
    Strings ahead(parts.rbegin(), parts.rend());
    std::vector<Stack> trail{roots_};
    ImagePath reached;
    for (int links = 0; !ahead.empty();) {
        const std::string name = std::move(ahead.back());
        ahead.pop_back();
        if (name.empty() || name == "." || name == "..") {
            trail.resize(trail.size() - (name == ".." && !reached.is_root() ? 1 : 0));
            reached = reached.navigate(name);
            continue;
        }
        Stack stack = look_up(trail.back(), name);
        const Entry entry = stack.empty() ? Entry{} : stack.front().entry();
        if (entry.type != EntryType::Symlink || (ahead.empty() && last_link == LastLink::Keep)) {
            trail.push_back(std::move(stack));
            reached = reached.navigate(name);
            continue;
        }
        if (++links > kMaxLinks) {
            throw Error::bad_input("the symbolic links in {} form a loop", path.str());
        }
        if (entry.link_target.starts_with('/')) {
            trail.resize(1);
            reached = ImagePath();
        }
        const auto target = split(entry.link_target, '/');
        ahead.insert(ahead.end(), target.rbegin(), target.rend());
    }
    return {.path = std::move(reached), .stack = std::move(trail.back())};
}

ImagePath MergedView::resolve(const ImagePath& path) const {
    return walk(path, LastLink::Follow).path;
}

ImagePath MergedView::resolve_parent(const ImagePath& path) const {
    return walk(path, LastLink::Keep).path;
}

std::optional<Entry> MergedView::stat(const ImagePath& path) const {
    const Stack stack = walk(path, LastLink::Follow).stack;
    return stack.empty() ? std::nullopt : std::optional(stack.front().entry());
}

std::optional<Entry> MergedView::lstat(const ImagePath& path) const {
    const Stack stack = walk(path, LastLink::Keep).stack;
    return stack.empty() ? std::nullopt : std::optional(stack.front().entry());
}

bool MergedView::is_directory(const ImagePath& path) const {
    return stat(path).value_or(Entry{}).is_directory();
}

bool MergedView::is_real_directory(const ImagePath& path) const {
    return lstat(path).value_or(Entry{}).is_directory();
}

Strings MergedView::names_in(const Stack& directory) {
    std::set<std::string> names;
    for (const auto& [layer, id] : directory) {
        std::ranges::move(layer->names(id), std::inserter(names, names.end()));
    }
    return {names.begin(), names.end()};
}

std::vector<MergedView::Found> MergedView::Found::children() const {
    std::vector<Found> found;
    for (const std::string& name : names_in(stack)) {
        if (Stack nodes = look_up(stack, name); !nodes.empty()) {
            found.push_back({.path = path / name, .stack = std::move(nodes)});
        }
    }
    return found;
}

std::vector<ImagePath> MergedView::find_directories(
    const std::vector<std::string_view>& names) const {
    std::vector<ImagePath> found;
    for (std::vector<Found> pending{root()}; !pending.empty();) {
        throw_if_cancelled();
        const Found directory = std::move(pending.back());
        pending.pop_back();
        if (contains(names, directory.path.name())) {
            found.push_back(directory.path);
        }
        for (Found& child : directory.children()) {
            if (child.entry().is_directory()) {
                pending.push_back(std::move(child));
            }
        }
    }
    std::ranges::sort(found);
    return found;
}

Strings MergedView::list(const ImagePath& directory) const {
    const Stack stack = walk(directory, LastLink::Follow).stack;
    Strings names = names_in(stack);
    std::erase_if(names, [&](const std::string& name) { return look_up(stack, name).empty(); });
    return names;
}

std::optional<std::string> MergedView::read(const ImagePath& path) const {
    const Stack stack = walk(path, LastLink::Follow).stack;
    if (stack.empty() || stack.front().entry().type != EntryType::File) {
        return std::nullopt;
    }
    return in_context("reading " + path.str(),
                      [&] { return stack.front().layer->read(stack.front().id); });
}

GlobTree glob_tree_of(const MergedView& view, const ImagePath& directory) {
    const auto list = [&view, directory](const std::string& path) {
        try {
            return view.list(directory.navigate(path));
        } catch (const Error&) {
            return Strings();  // the path has a loop of links
        }
    };
    const auto is_real_directory = [&view, directory](const std::string& path) {
        return view.is_real_directory(directory.navigate(path));
    };
    return {.list = list, .is_real_directory = is_real_directory};
}

}  // namespace graft
