#include "report/diff/image_diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "layers/files/debian_packages.hpp"
#include "layers/python/installed.hpp"
#include "report/diff/architecture_diff.hpp"
#include "resolve/source_labels.hpp"
#include "store/image_files.hpp"
#include "store/intake.hpp"
#include "store/lazy/lazy_source.hpp"
#include "store/shared_indexes.hpp"
#include "support/http/url.hpp"
#include "support/json_fields.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"
#include "upstream/git/commit_log.hpp"

namespace graft {
namespace {

using Values = std::map<std::string, std::string>;

std::vector<ValueChange> changes_between(Values before, Values after) {
    for (const auto& [name, value] : after) {
        before.try_emplace(name);
    }
    std::vector<ValueChange> changes;
    for (const auto& [name, value] : before) {
        if (after[name] != value) {
            changes.push_back({.name = name, .before = value, .after = after[name]});
        }
    }
    return changes;
}

std::vector<ValueChange> commit_changes(const ImageConfig& from, const ImageConfig& to) {
    const auto by_path = [](const ImageConfig& config, std::string SourceCommit::* field) {
        Values values;
        for (const SourceCommit& commit : labelled_commits(config)) {
            values[commit.path] = commit.*field;
        }
        return values;
    };
    Values urls = by_path(to, &SourceCommit::url);
    std::vector<ValueChange> changes =
        changes_between(by_path(from, &SourceCommit::commit), by_path(to, &SourceCommit::commit));
    for (ValueChange& change : changes) {
        if (is_word(change.before, "") && is_word(change.after, "")) {
            change.link = web_page_of(urls[change.name],
                                      fmt::format("compare/{}...{}", change.before, change.after));
        }
    }
    return changes;
}

/// Leaves out the labels in which graft keeps its own records, and one that repeats a commit.
Values settings_of(const ImageConfig& config) {
    Values values{{"Platform", config.platform().str()}};
    for (const auto& [name, value] : config.settings().env) {
        values["Env " + name] = value.empty() ? "\"\"" : value;
    }
    const auto commits = labelled_commits(config);
    for (const auto& [name, value] : config.settings().labels) {
        if (!name.starts_with("graft.") && !contains(commits, value, &SourceCommit::commit)) {
            values["Label " + name] = value.empty() ? "\"\"" : value;
        }
    }
    const Json document = parse_json(config.bytes());
    for (const auto& [key, value] : member(document, "config").items()) {
        if (key != "Env" && key != "Labels" && value != Json(value.type())) {
            values[key] = value.is_string() ? value.get<std::string>() : compact_json(value);
        }
    }
    return values;
}

Values debian_versions(const MergedView& files) {
    Values versions;
    for (const DebianPackage& package : debian_packages(files)) {
        std::string& all = versions[package.name];  // one for each architecture
        all += (all.empty() ? "" : ", ") + package.version;
    }
    return versions;
}

/// A project that several environments have gets all its versions.
Values python_versions(const MergedView& files) {
    std::map<std::string, std::set<std::string>> found;
    for (const InstalledProject& project : all_installed_projects(files)) {
        const std::string version = project.metadata(files).get("Version");
        found[project.name].insert(version.empty() ? "unknown" : version);
    }
    Values versions;
    for (const auto& [name, all] : found) {
        versions[name] = join(all, ", ");
    }
    return versions;
}

/// An entry that is no directory.
struct FoundFile {
    Entry entry;
    const Digest* diff_id = nullptr;
    /// The checksum is absent if the layer's index is of format 1.
    std::optional<std::uint64_t> crc64;
};

/// An image's files, with the checksums of those layers that have a seek index.
class ComparedImage {
public:
    ComparedImage(const Image& image, Workspace& workspace) : files_(image.layers, workspace) {
        for (const Layer& layer : image.layers) {
            if (auto found = find_seek_index(layer, workspace)) {
                members_[layer.diff_id] = std::move(found->index.members);
            }
        }
    }

    [[nodiscard]] const ImageFiles& files() const { return files_; }
    [[nodiscard]] const MergedView& view() const { return files_.view(); }

    [[nodiscard]] FoundFile file_at(const MergedView::LayerNode& node) const {
        FoundFile file{.entry = node.entry(), .diff_id = &files_.layer_of(*node.layer).diff_id};
        const std::uint32_t position = node.layer->content_of(node.id);
        if (const auto found = members_.find(*file.diff_id);
            found != members_.end() && position < found->second.size()) {
            file.crc64 = found->second[position].crc64;
        }
        return file;
    }

private:
    ImageFiles files_;
    std::map<Digest, std::vector<MemberContent>> members_;
};

/// A file can differ from its namesake only if one of them is in a layer that the other image
/// lacks.
std::vector<Layer> layers_apart(const Image& one, const Image& other) {
    const auto lacking_in = [](const Image& image) {
        return [&image](const Layer& layer) {
            return !contains(image.layers, layer.diff_id, &Layer::diff_id);
        };
    };
    return concatenated(filtered(one.layers, lacking_in(other)),
                        filtered(other.layers, lacking_in(one)));
}

void compare_file(const ImagePath& path, const std::optional<FoundFile>& before,
                  const std::optional<FoundFile>& after, ImageDiff& diff) {
    if (before && after) {
        Entry timeless = before->entry;
        timeless.mtime = after->entry.mtime;
        const bool may_differ = *before->diff_id != *after->diff_id && timeless.size > 0;
        const bool is_known = before->crc64 && after->crc64;
        if (timeless == after->entry &&
            !(may_differ && is_known && before->crc64 != after->crc64)) {
            diff.rewritten += may_differ && !is_known ? 1U : 0U;
            return;
        }
    }
    if (before || after) {
        diff.files.push_back({.path = path.str(),
                              .before = before ? std::optional(before->entry.size) : std::nullopt,
                              .after = after ? std::optional(after->entry.size) : std::nullopt});
    }
}

/// The old and the new image. A side is null where the path in hand is no directory.
using Sides = std::array<const ComparedImage*, 2>;

void compare_directory(const ImagePath& directory, const Sides& sides, ImageDiff& diff) {
    throw_if_cancelled();
    std::map<std::string, std::pair<std::array<std::optional<FoundFile>, 2>, Sides>> children;
    for (std::size_t side = 0; side < sides.size(); ++side) {
        const ComparedImage* image = sides.at(side);
        for (const std::string& name :
             image != nullptr ? image->view().list(directory) : Strings()) {
            const MergedView::LayerNode node = image->view().origin(directory / name);
            if (auto& [files, directories] = children[name]; node.entry().is_directory()) {
                directories.at(side) = image;
            } else {
                files.at(side) = image->file_at(node);
            }
        }
    }
    for (const auto& [name, child] : children) {
        const auto& [files, directories] = child;
        compare_file(directory / name, files[0], files[1], diff);
        if (directories != Sides()) {
            compare_directory(directory / name, directories, diff);
        }
    }
}

}  // namespace

ImageDiff diff_images(const NamedImage& from, const NamedImage& to, MissingIndexes missing,
                      Workspace& workspace) {
    const bool has_first = gather_indexes(from.image, workspace);
    const bool has_second = gather_indexes(to.image, workspace);
    ImageDiff diff{
        .from = from.name,
        .to = to.name,
        .commits = commit_changes(from.image.config, to.image.config),
        .config = changes_between(settings_of(from.image.config), settings_of(to.image.config)),
        .has_files = (has_first && has_second) || missing == MissingIndexes::ReadLayers};
    if (!diff.has_files) {
        return diff;
    }
    if (missing == MissingIndexes::ReadLayers) {
        prepare_layers(layers_apart(from.image, to.image), {.seek_index = true}, workspace);
    }
    const ComparedImage before(from.image, workspace);
    const ComparedImage after(to.image, workspace);
    compare_directory({}, {&before, &after}, diff);
    std::ranges::sort(diff.files, {}, [](const FileChange& file) {
        return std::pair(-std::abs(file.growth()), std::string_view(file.path));
    });
    diff.python = changes_between(python_versions(before.view()), python_versions(after.view()));
    diff.debian = changes_between(debian_versions(before.view()), debian_versions(after.view()));
    if (missing == MissingIndexes::ReadLayers) {
        diff.architectures =
            architecture_changes(before.files(), after.files(), diff.files, workspace);
    }
    return diff;
}

void for_each_field(Is<ValueChange> auto& change, const auto& visit) {
    visit("name", change.name);
    visit("before", change.before.empty() ? Json() : Json(change.before));
    visit("after", change.after.empty() ? Json() : Json(change.after));
    visit.if_set("link", change.link);
}

void for_each_field(Is<FileChange> auto& file, const auto& visit) {
    visit("path", file.path);
    visit("before", file.before);
    visit("after", file.after);
}

void to_json(Json& json, const ImageDiff& diff) {
    json = {{"from", diff.from},           {"to", diff.to},
            {"commits", diff.commits},     {"python", diff.python},
            {"debian", diff.debian},       {"config", diff.config},
            {"files", diff.files},         {"rewritten", diff.rewritten},
            {"has_files", diff.has_files}, {"architectures", diff.architectures}};
}

}  // namespace graft
