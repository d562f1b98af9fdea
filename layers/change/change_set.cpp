#include "layers/change/change_set.hpp"

#include <fmt/core.h>

#include "layers/change/layer_parts.hpp"
#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

void require_storable(const ImagePath& path) {
    if (path.name().starts_with(kWhiteoutPrefix)) {
        throw Error::bad_input(
            "cannot add {}: in a layer, a name that starts with '{}' deletes "
            "a file",
            path.str(), kWhiteoutPrefix)
            .with_hint("rename it, or leave it out with 'exclude'");
    }
}

std::optional<Entry> file_at(const ImagePath& path, const MergedView& files) {
    try {
        return files.lstat(path);
    } catch (const Error& /*a loop of links, which the step has replaced*/) {
        return std::nullopt;
    }
}

Error in_the_way(const ImagePath& path, std::string_view problem) {
    return Error::bad_input("{} {}", path.str(), problem)
        .with_hint("choose another destination, or clear it first with a 'remove' step");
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
        const NodeId staged = stage_directory(view_.resolve(path), entry);
        entry.opaque = tree_.entry(staged).opaque;
        tree_.set_entry(staged, std::move(entry));
    }
}

void ChangeSet::add_hard_link(const ImagePath& path, const ImagePath& file) {
    const NodeId node = view_.origin(file).id;
    linked_.insert(tree_.content_of(node));
    stage(path, tree_.entry(node), tree_.content_of(node));
}

void ChangeSet::add_symlink(const ImagePath& path, std::string target, Owner owner) {
    if (target.empty() || contains(target, '\0')) {
        throw Error::bad_input("the link {} has no valid target", path.str());
    }
    stage(path, Entry::symlink(std::move(target), owner), 0);
}

void ChangeSet::remove(const ImagePath& path) {
    const ImagePath resolved = view_.resolve_parent(path);
    if (resolved.is_root()) {
        throw Error::bad_input("the root directory cannot be removed or replaced");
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
    if (staged && tree_.entry(*staged).is_directory()) {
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
        const Entry earlier = tree_.entry(*id);
        const bool same =
            earlier == entry &&
            (entry.size == 0 || Digest::of(*contents_[tree_.content_of(*id)].open()) ==
                                    Digest::of(*contents_[content].open()));
        if (earlier.type != EntryType::Whiteout && !same) {
            collisions_.push_back(resolved.str());
        }
    }
    tree_.put(parent, resolved.name(), std::move(entry), content);
    remove_bytecode_of(resolved);
}

/// Some bytecode is never checked against its source, and the rest would only take room.
void ChangeSet::remove_bytecode_of(const ImagePath& source) {
    std::string_view stem = source.name();
    if (!consume_suffix(stem, ".py")) {
        return;
    }
    const ImagePath cache = view_.resolve(source.parent() / "__pycache__");
    const std::string prefix = fmt::format("{}.cpython-", stem);
    const auto [listing, is_new] = bytecode_.try_emplace(cache);
    if (is_new) {
        listing->second = lower_.list(cache);
    }
    const Strings& names = listing->second;
    for (auto name = std::ranges::lower_bound(names, prefix);
         name != names.end() && name->starts_with(prefix); ++name) {
        if (name->ends_with(".pyc") && !tree_.find(cache / *name)) {
            remove(cache / *name);
        }
    }
}

bool ChangeSet::comes_with_bytecode(const ImagePath& source) const {
    const auto cache =
        source.name().ends_with(".py") ? tree_.find(source.parent() / "__pycache__") : std::nullopt;
    return cache && tree_.entry(*cache).is_directory() &&
           file_at(source.parent() / "__pycache__", lower_) != tree_.entry(*cache);
}

std::optional<UnixTime> ChangeSet::date_files(UnixTime date) {
    std::vector<NodeId> files;
    std::vector<bool> needs_date(contents_.size());  // by content, so that hard links agree
    bool is_taken = false;
    tree_.walk([&](const ImagePath& path, NodeId node) {
        const Entry entry = tree_.entry(node);
        if (entry.type != EntryType::File) {
            return;
        }
        files.push_back(node);
        const auto replaced = file_at(path, lower_);
        // A large file has a layer of its own, which is to stay the same over any base. Bytecode
        // holds its source's time.
        if (entry.mtime == kNewFileTime
                ? replaced || entry.size < kLargeFile
                : replaced && entry.mtime < date && !comes_with_bytecode(path)) {
            needs_date[tree_.content_of(node)] = true;
            is_taken = is_taken || (replaced && replaced->mtime == date);
        }
    });
    std::optional<UnixTime> given;
    for (const NodeId node : files) {
        if (needs_date[tree_.content_of(node)]) {
            Entry entry = tree_.entry(node);
            entry.mtime = given.emplace(is_taken ? date + 1 : date);
            tree_.set_entry(node, std::move(entry));
        }
    }
    return given;
}

LayerMembers ChangeSet::members() const {
    return [this](const MemberVisitor& visit) { for_each_member(visit); };
}

void ChangeSet::for_each_member(const MemberVisitor& visit) const {
    const auto visit_marker = [&](const ImagePath& directory, std::string_view name) {
        visit(directory.navigate(name).relative(), Entry{}, nullptr);
    };
    std::map<std::uint32_t, std::string> first_names;
    tree_.walk([&](const ImagePath& path, NodeId node) {
        Entry entry = tree_.entry(node);
        if (entry.type == EntryType::Whiteout) {
            visit_marker(path.parent(), fmt::format("{}{}", kWhiteoutPrefix, path.name()));
            return;
        }
        const std::uint32_t content = tree_.content_of(node);
        if (entry.type == EntryType::File && linked_.contains(content)) {
            if (const auto [first, is_new] = first_names.try_emplace(content, path.relative());
                !is_new) {
                entry.type = EntryType::HardLink;
                entry.size = 0;
                entry.link_target = first->second;
            }
        }
        visit(path.relative(), entry,
              entry.type == EntryType::File ? &contents_[content] : nullptr);
        if (entry.opaque) {
            visit_marker(path, kOpaqueMarker);
        }
    });
}

}  // namespace graft
