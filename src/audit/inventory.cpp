#include "audit/inventory.hpp"

#include "audit/library_names.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

/// Programs have no suffix, or a version's, and even the smallest with GPU code is larger than
/// this.
bool may_be_a_program(std::string_view name, const Entry& entry) {
    const Cut suffix = cut_last(name, ".");
    return (entry.mode & S_IXUSR) != 0 && entry.size > 8 * kKiB &&
           (!suffix.found || parse_unsigned(suffix.after) ||
            is_one_of(suffix.after, {"bin", "exe", "out"}));
}

bool is_read_as_a_whole(const ImagePath& path) {
    return path.name().ends_with(".kpack") || path.name() == "direct_url.json" ||
           path.parent().str() == "/etc" ||
           (path.name().ends_with(".list") && path.parent().str() == "/var/lib/dpkg/info");
}

}  // namespace

Inventory::Inventory(MergedView view, FileRanges& ranges, const Inventory* earlier)
    : view_(std::move(view)), ranges_(&ranges) {
    for (std::vector pending{view_.root()}; !pending.empty();) {
        throw_if_cancelled();
        const MergedView::Found directory = std::move(pending.back());
        pending.pop_back();
        for (MergedView::Found& child : directory.children()) {
            if (const Entry entry = child.entry(); !entry.is_directory()) {
                take(child, entry, earlier);
            } else if (child.path.str() != "/usr/lib/debug" &&
                       !is_one_of(child.path.name(), {".debug", ".git"})) {
                pending.push_back(std::move(child));
            }
        }
    }
    binaries_ = transformed(by_path_, [](const auto& each) { return each.second.get(); });
}

void Inventory::take(const MergedView::Found& file, const Entry& entry, const Inventory* earlier) {
    const ImagePath& path = file.path;
    const bool is_regular = entry.type == EntryType::File;
    const bool is_binary =
        is_library_name(path.name()) || (is_regular && may_be_a_program(path.name(), entry));
    if (is_binary) {
        loadable_paths_.push_back(path);
    } else if (path.name().starts_with("oclc_isa_version_")) {
        device_libraries_.push_back(path);
    } else if (path.name().ends_with(".kpack")) {
        kpack_archives_.push_back(path);
    }
    if (entry.type == EntryType::Symlink) {
        links_.push_back(path);
    }
    if (is_regular && (is_binary || is_read_as_a_whole(path))) {
        ranges_->expect(file);
    }
    if (is_regular && is_binary) {
        by_path_[path] =
            earlier != nullptr && earlier->by_path_.contains(path) && shares(path, *earlier)
                ? earlier->by_path_.at(path)
                : std::make_shared<Binary>(path, part_of(file));
    }
}

bool Inventory::has_rocm_library() const {
    return std::ranges::any_of(loadable_paths_, [](const ImagePath& path) {
        return is_rocm_library(path.name()) || path.name() == "libtorch_hip.so";
    });
}

ImagePath Inventory::resolve(const ImagePath& directory, std::string_view path) const {
    try {
        ImagePath reached = path.starts_with('/') ? ImagePath() : directory;
        for (const std::string_view part : split(path, '/')) {
            reached = (part == ".." ? view_.resolve(reached) : reached).navigate(part);
        }
        return view_.resolve(reached);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::BadInput) {
            throw;
        }
        return {};
    }
}

std::optional<MergedView::Found> Inventory::find_file(const ImagePath& path) const {
    const ImagePath real = resolve({}, path.str());
    const auto entry = real.is_root() ? std::nullopt : view_.lstat(real);
    return entry && entry->type == EntryType::File
               ? std::optional(MergedView::Found{.path = real, .stack = {view_.origin(real)}})
               : std::nullopt;
}

FilePart Inventory::part_of(const MergedView::Found& file) const {
    return {file.entry().size, std::bind_front(&FileRanges::read, ranges_, file)};
}

std::optional<FilePart> Inventory::open(const ImagePath& path) const {
    const auto file = find_file(path);
    return file ? std::optional(part_of(*file)) : std::nullopt;
}

const Binary* Inventory::binary_at(const ImagePath& path) const {
    const auto file = find_file(path);
    if (!file) {
        return nullptr;
    }
    const std::scoped_lock lock(mutex_);
    auto& binary = by_path_[file->path];
    if (!binary) {
        binary = std::make_shared<Binary>(file->path, part_of(*file));
    }
    return binary.get();
}

bool Inventory::shares(const ImagePath& path, const Inventory& other) const {
    const auto identity = [&](const Inventory& image) {
        const auto file = image.find_file(path);
        return file ? std::pair(file->stack.front().layer, file->stack.front().id)
                    : std::pair<const LayerFiles*, NodeId>();
    };
    return identity(*this) == identity(other);
}

}  // namespace graft
