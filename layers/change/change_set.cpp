#include "layers/change/change_set.hpp"

#include <fmt/core.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

void require_storable(const ImagePath& path) {
    if (path.name().starts_with(kWhiteoutPrefix)) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("cannot add {}: in a layer, a name that starts with '{}' deletes "
                                "a file",
                                path.str(), kWhiteoutPrefix),
                    "rename it, or leave it out with 'exclude'");
    }
}

Error in_the_way(const ImagePath& path, std::string_view problem) {
    return {ErrorKind::BadInput, fmt::format("{} {}", path.str(), problem),
            "choose another destination, or clear it first with a 'remove' step"};
}

}  // namespace

ChangeSet::ChangeSet(MergedView lower)
    : lower_(std::move(lower)),
      tree_([this](std::uint32_t content) {
          return read_all(*contents_[content].open(), kMaxReadableFile);
      }),
      view_(lower_.with(tree_)) {}

void ChangeSet::add_directory(const ImagePath& path, const Entry& entry) {
    if (!view_.is_directory(path)) {
        stage_directory(view_.resolve(path), entry);
    }
}

void ChangeSet::add_file(const ImagePath& path, std::uint32_t mode, Owner owner, Content content) {
    put(path, {.mode = mode, .owner = owner}, std::move(content));
}

void ChangeSet::put(const ImagePath& path, Entry entry, Content content) {
    entry.size = content.size;
    if (!entry.is_directory()) {
        contents_.push_back(std::move(content));
        stage(path, std::move(entry), static_cast<std::uint32_t>(contents_.size() - 1));
    } else if (view_.is_real_directory(path) || !view_.is_directory(path)) {
        Entry& staged = tree_.node(stage_directory(view_.resolve(path), entry)).entry;
        entry.opaque = staged.opaque;
        staged = std::move(entry);
    }
}

void ChangeSet::add_hard_link(const ImagePath& path, const ImagePath& file) {
    const LayerTree::Node& node = tree_.node(view_.origin(file).id);
    stage(path, node.entry, node.content);
}

void ChangeSet::add_symlink(const ImagePath& path, std::string target, Owner owner) {
    if (target.empty() || contains(target, '\0')) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("the link {} has no valid target", path.str()));
    }
    stage(path, Entry::symlink(std::move(target), owner), 0);
}

void ChangeSet::remove(const ImagePath& path) {
    const ImagePath resolved = view_.resolve_parent(path);
    if (resolved.is_root()) {
        throw Error(ErrorKind::BadInput, "the root directory cannot be removed or replaced");
    }
    if (!view_.lstat(resolved)) {
        return;
    }
    const NodeId parent = stage_directory(resolved.parent(), Entry::directory({}));
    tree_.erase(parent, resolved.name());
    if (view_.lstat(resolved)) {  // a lower layer shows through
        tree_.put(parent, resolved.name(), {.type = EntryType::Whiteout});
    }
    remove_bytecode_of(resolved);
}

/// Every parent goes into the layer with the attributes that it has below. Runtimes reset those of
/// a parent that is left out.
NodeId ChangeSet::stage_directory(const ImagePath& resolved, const Entry& if_new) {
    const auto staged = tree_.find(resolved);
    if (staged && tree_.node(*staged).entry.is_directory()) {
        return *staged;
    }
    const NodeId parent = stage_directory(resolved.parent(), Entry::directory(if_new.owner));
    const auto existing = view_.lstat(resolved);
    if (existing && !existing->is_directory()) {
        throw in_the_way(resolved, "is a file, where a directory is needed");
    }
    require_storable(resolved);
    Entry entry = existing.value_or(if_new);
    // What is staged here is a whiteout, and one layer cannot hold both it and the directory.
    entry.opaque = staged.has_value();
    return tree_.put(parent, resolved.name(), std::move(entry));
}

void ChangeSet::stage(const ImagePath& path, Entry entry, std::uint32_t content) {
    const ImagePath resolved = view_.resolve_parent(path);
    if (resolved.is_root() || view_.is_real_directory(resolved)) {
        throw in_the_way(resolved, "is a directory, which a file or link cannot replace");
    }
    require_storable(resolved);
    const NodeId parent = stage_directory(resolved.parent(), Entry::directory(entry.owner));
    if (const auto id = tree_.child(parent, resolved.name())) {
        const LayerTree::Node& earlier = tree_.node(*id);
        const bool same = earlier.entry == entry &&
                          (entry.size == 0 || Digest::of(*contents_[earlier.content].open()) ==
                                                  Digest::of(*contents_[content].open()));
        if (earlier.entry.type != EntryType::Whiteout && !same) {
            collisions_.push_back(resolved.str());
        }
    }
    tree_.put(parent, resolved.name(), std::move(entry), content);
    remove_bytecode_of(resolved);
}

/// New files all have one mtime, so Python could take old bytecode for a new source's.
void ChangeSet::remove_bytecode_of(const ImagePath& source) {
    std::string_view stem = source.name();
    if (!consume_suffix(stem, ".py")) {
        return;
    }
    const ImagePath cache = view_.resolve(source.parent() / "__pycache__");
    const std::string prefix = fmt::format("{}.cpython-", stem);
    for (const std::string& name : lower_.list(cache)) {
        if (name.starts_with(prefix) && name.ends_with(".pyc") && !tree_.find(cache / name)) {
            remove(cache / name);
        }
    }
}

LayerMembers ChangeSet::members() const {
    return [this](const MemberVisitor& visit) { for_each_member(visit); };
}

void ChangeSet::for_each_member(const MemberVisitor& visit) const {
    const auto visit_marker = [&](const ImagePath& directory, std::string_view name) {
        visit(directory.navigate(name).relative(), Entry{}, nullptr);
    };
    std::vector<std::string> first_names(contents_.size());
    tree_.walk([&](const ImagePath& path, const LayerTree::Node& node) {
        if (node.entry.type == EntryType::Whiteout) {
            visit_marker(path.parent(), fmt::format("{}{}", kWhiteoutPrefix, path.name()));
            return;
        }
        const bool is_file = node.entry.type == EntryType::File;
        if (is_file && !first_names[node.content].empty()) {
            Entry link = node.entry;
            link.type = EntryType::HardLink;
            link.size = 0;
            link.link_target = first_names[node.content];
            visit(path.relative(), link, nullptr);
            return;
        }
        if (is_file) {
            first_names[node.content] = path.relative();
        }
        visit(path.relative(), node.entry, is_file ? &contents_[node.content] : nullptr);
        if (node.entry.opaque) {
            visit_marker(path, kOpaqueMarker);
        }
    });
}

}  // namespace graft
